#include "llm/answer.h"

#include "llm/failure.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

static bool print_text(answer *self, const char *text, size_t bytes) {
    const bool escapes = isatty(STDOUT_FILENO);
    for (size_t at = 0; at < bytes;)
        if (escapes && text[at] != '\n' && text[at] != '\t')
            at += print_escaped_bytes(stdout, text + at, 1);
        else
            putchar(text[at++]);
    if (bytes) self->line_is_open = text[bytes - 1] != '\n';
    if (fflush(stdout) == 0 && !ferror(stdout)) return true;
    clearerr(stdout); /* or main() would report it again, without the cause */
    return FAIL("cannot write to standard output: %s", strerror(errno));
}

static void take_piece(void *host, const fulmen_piece *piece) {
    answer *self = host;
    if (!piece->ending || self->first_piece == 0) self->last_piece = seconds_now();
    if (self->first_piece == 0) self->first_piece = self->last_piece;
    self->ending = piece->ending;
    if (self->has_failed) return;
    if (self->copy) fwrite(piece->text, 1, (size_t)piece->text_bytes, self->copy);
    self->has_failed = !print_text(self, piece->text, (size_t)piece->text_bytes) ||
                       (piece->status != FULMEN_CANCELLED && !succeeded(piece->status));
    if (self->has_failed) fulmen_request_cancel(self->request);
}

fulmen_status answer_open(answer *self, const generator *writer,
                          const fulmen_request_options *given) {
    *self = (answer){.writer = writer, .info = {.size = sizeof self->info}};
    fulmen_request_options options = *given;
    options.on_piece = take_piece, options.host = self;
    const fulmen_status status = fulmen_request_create(writer->scheduler, &options, &self->request);
    return status == FULMEN_OK ? fulmen_get_request(self->request, &self->info) : status;
}

void answer_close(answer *self) {
    fulmen_request_free(self->request);
}

bool answer_write(answer *self) {
    if (self->writer->session.options->verbose_prompt) {
        fputs("Prompt ids:", stderr);
        for (int64_t i = 0; i < self->info.prompt_tokens; i++)
            fprintf(stderr, " %" PRId32, self->info.tokens[i]);
        fputc('\n', stderr);
    }
    self->start = seconds_now();
    if (!succeeded(fulmen_request_submit(self->request))) return false;
    while (fulmen_scheduler_step(self->writer->scheduler)) {
    }
    return !self->has_failed && succeeded(fulmen_get_request(self->request, &self->info));
}

bool answer_end_line(answer *self) {
    return (!self->line_is_open && self->copy && ftell(self->copy) > 0) ||
           print_text(self, "\n", 1);
}

bool answer_report(const answer *self) {
    const fulmen_request_info *info = &self->info;
    if (self->ending == FULMEN_ABORTED && !info->answer_tokens) return true;
    const int64_t read = info->prompt_tokens - info->cached_tokens;
    fprintf(stderr, "[prompt: %" PRId64 " tokens at %.1f/s", read,
            (double)read / (self->first_piece - self->start));
    if (info->cached_tokens) fprintf(stderr, ", after %" PRId64 " cached", info->cached_tokens);
    fprintf(stderr, "; generated: %" PRId64 " tokens", info->answer_tokens);
    if (info->answer_tokens > 1)
        fprintf(stderr, " at %.1f/s",
                (double)(info->answer_tokens - 1) / (self->last_piece - self->first_piece));
    if (info->guesses)
        fprintf(stderr, ", with %" PRId64 " of %" PRId64 " guesses right", info->right_guesses,
                info->guesses);
    fputs("]\n", stderr);
    if (self->ending == FULMEN_OUT_OF_CONTEXT)
        report_warning("stopped because the context of %" PRId64
                       " tokens is full; -c sets a longer one",
                       self->writer->session.length);
    const bool is_cut =
        self->ending == FULMEN_OUT_OF_TOKENS || self->ending == FULMEN_OUT_OF_CONTEXT;
    return !is_cut || !self->writer->defaults.json_schema ||
           FAIL("the JSON is incomplete, since the answer ran out of tokens");
}
