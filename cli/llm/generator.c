#include "llm/generator.h"

#include "llm/failure.h"
#include "llm/interrupt.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static bool describe(const generator *self, fulmen_token token, fulmen_token_info *info) {
    *info = (fulmen_token_info){.size = sizeof *info};
    return succeeded(fulmen_get_token(self->session.info.tokenizer, token, info));
}

static bool ban_tokens(generator *self, bool bans_ends) {
    for (fulmen_token token = 0; token < self->choices; token++) {
        fulmen_token_info info;
        if (!describe(self, token, &info)) return false;
        if ((info.is_suppressed || (bans_ends && info.is_end)) &&
            !tokens_append(&self->banned, &token, 1))
            return false;
    }
    return true;
}

/* A flag overrides what the model's file suggests. */
static bool create_sampler(generator *self) {
    const llm_options *options = self->session.options;
    const fulmen_sampler_options *given = &options->sampling;
    fulmen_sampler_options chosen = *self->session.info.sampling;
    chosen.seed = given->seed;
    if (given->repeat_penalty != NOT_GIVEN) chosen.repeat_penalty = given->repeat_penalty;
    if (given->top_k != NOT_GIVEN) chosen.top_k = given->top_k;
    if (given->top_p != NOT_GIVEN) chosen.top_p = given->top_p;
    if (given->min_p != NOT_GIVEN) chosen.min_p = given->min_p;
    if (given->temperature != NOT_GIVEN) chosen.temperature = given->temperature;
    self->recent = options->repeat_last_n != NOT_GIVEN ? options->repeat_last_n
                                                       : self->session.info.repeat_last_n;
    return succeeded(fulmen_sampler_create(&chosen, &self->sampler));
}

bool generator_open(generator *self, const llm_options *options) {
    *self = (generator){0};
    if (!session_open(&self->session, options, true)) return false;
    int64_t scored = self->session.info.tokens, named = self->session.vocabulary.tokens;
    self->choices = scored < named ? scored : named;
    self->logits = session_allocate_logits(&self->session, 1);
    return self->logits && create_sampler(self) && ban_tokens(self, options->ignore_eos);
}

void generator_close(generator *self) {
    free(self->held.ids);
    free(self->banned.ids);
    free(self->logits);
    fulmen_sampler_free(self->sampler);
    session_close(&self->session);
}

/* Each step below returns false if the generation is over, and sets its ending unless that is
 * FINISHED. */
static bool end_with(generation *run, ending how) {
    run->ending = how;
    return false;
}

static bool feed(generator *self, generation *run, const fulmen_token *ids, int64_t count,
                 double *seconds) {
    if (interrupted()) return end_with(run, INTERRUPTED);
    double start = seconds_now();
    fulmen_status status = fulmen_context_feed(self->session.context, ids, count, self->logits, 1);
    if (status == FULMEN_CANCELLED) return end_with(run, INTERRUPTED);
    if (!succeeded(status) || !tokens_append(&self->held, ids, count)) return end_with(run, FAILED);
    *seconds += seconds_now() - start;
    return true;
}

static bool prefill(generator *self, generation *run, const token_list *prompt) {
    /* The last token is always fed, for its logits. */
    int64_t same = 0;
    while (same < self->held.count && same < prompt->count - 1 &&
           self->held.ids[same] == prompt->ids[same])
        same++;
    if (!succeeded(fulmen_context_rewind(self->session.context, same)))
        return end_with(run, FAILED);
    run->cached = self->held.count = same;
    if (!feed(self, run, prompt->ids + same, prompt->count - same, &run->prefill_seconds))
        return false;
    run->prefilled = prompt->count - same;
    return true;
}

static bool draw(generator *self, fulmen_token *token) {
    for (int64_t i = 0; i < self->banned.count; i++)
        self->logits[self->banned.ids[i]] = -INFINITY;
    int64_t recent = self->recent;
    if (recent == UNLIMITED || recent > self->held.count) recent = self->held.count;
    return succeeded(fulmen_sample(self->sampler, self->logits, self->choices,
                                   self->held.ids + self->held.count - recent, recent, token));
}

static bool decode(generator *self, generation *run, printer *out) {
    fulmen_token token = 0;
    fulmen_token_info info;
    if (!draw(self, &token) || !describe(self, token, &info)) return end_with(run, FAILED);
    if (info.is_end) return false;
    if (!info.is_control && !printer_write(out, info.text, (size_t)info.bytes))
        return end_with(run, FAILED);
    if (++run->generated == self->session.options->predict) return false;
    if (self->held.count == self->session.length) return end_with(run, CONTEXT_FULL);
    if (!feed(self, run, &token, 1, &run->decode_seconds)) return false;
    run->decoded++;
    return true;
}

generation generate(generator *self, const token_list *prompt, printer *out) {
    if (self->session.options->verbose_prompt) {
        fputs("Prompt ids:", stderr);
        for (int64_t i = 0; i < prompt->count; i++)
            fprintf(stderr, " %" PRId32, prompt->ids[i]);
        fputc('\n', stderr);
    }
    generation run = {.ending = FINISHED};
    bool goes_on = prefill(self, &run, prompt) && self->session.options->predict != 0;
    while (goes_on)
        goes_on = decode(self, &run, out);
    return run;
}

void report_generation(const generator *self, const generation *done) {
    if (done->ending == FAILED || done->prefilled == 0) return;
    fprintf(stderr, "[prompt: %" PRId64 " tokens at %.1f/s", done->prefilled,
            (double)done->prefilled / done->prefill_seconds);
    if (done->cached) fprintf(stderr, ", after %" PRId64 " cached", done->cached);
    fprintf(stderr, "; generated: %" PRId64 " tokens", done->generated);
    if (done->decoded) fprintf(stderr, " at %.1f/s", (double)done->decoded / done->decode_seconds);
    fputs("]\n", stderr);
    if (done->ending == CONTEXT_FULL)
        report_warning("stopped because the context of %" PRId64
                       " tokens is full; -c sets a longer one",
                       self->session.length);
}
