/* fulmen bench --model: the speed of prefill and decode, by llama-bench's method. */
#include "args.h"
#include "bench/machine.h"
#include "bench/statistics.h"
#include "command.h"
#include "json.h"
#include "llm/failure.h"
#include "llm/session.h"

#include <fulmen/runtime.h>

#include <inttypes.h>
#include <string.h>

static const char help[] =
    "Usage: fulmen bench --model MODEL [OPTION...]\n"
    "\n"
    "Times a language model on random tokens: prefill, which feeds them all at once, and\n"
    "decode, which feeds them one by one. Loading and sampling are not timed.\n";

typedef struct test {
    const char *name;
    int64_t tokens, step;          /* it feeds `step` tokens a call */
    double rates[MAX_REPETITIONS]; /* tokens a second */
    double median;
} test;

typedef struct benchmark {
    session session;
    fulmen_token *ids; /* one for each position */
    float *logits;
} benchmark;

static bool choose_tokens(benchmark *self) {
    self->ids = malloc((size_t)self->session.length * sizeof *self->ids);
    if (!self->ids) return FAIL("out of memory");
    unsigned short state[3] = {1, 2, 3};
    for (int64_t i = 0; i < self->session.length; i++)
        self->ids[i] = (fulmen_token)(nrand48(state) % self->session.info.tokens);
    return true;
}

static bool feed_from(benchmark *self, int64_t start, int64_t tokens, int64_t step) {
    fulmen_context *context = self->session.context;
    if (!succeeded(fulmen_context_rewind(context, start))) return false;
    for (int64_t i = start; i < start + tokens; i += step)
        if (!succeeded(fulmen_context_feed(context, self->ids + i, step, self->logits, 1)))
            return false;
    return true;
}

static bool run_test(benchmark *self, test *it) {
    const llm_options *options = self->session.options;
    if (it->tokens == 0) return true;
    if (!feed_from(self, options->depth, it->step, it->step)) return false; /* a warm-up */
    double sorted[MAX_REPETITIONS];
    for (int64_t i = 0; i < options->repetitions; i++) {
        double start = seconds_now();
        if (!feed_from(self, options->depth, it->tokens, it->step)) return false;
        sorted[i] = it->rates[i] = (double)it->tokens / (seconds_now() - start);
    }
    it->median = median(sorted, (int)options->repetitions);
    return true;
}

static void print_row(const test *it, const llm_options *options) {
    if (it->tokens == 0) return;
    printf("%-8s %7" PRId64 " %7" PRId64 " %10.2f ", it->name, it->tokens, options->depth,
           it->median);
    for (int64_t i = 0; i < options->repetitions; i++)
        printf(" %.2f", it->rates[i]);
    putchar('\n');
}

static json_t *test_json(const test *it, const llm_options *options) {
    if (it->tokens == 0) return json_null();
    json_t *rates = json_array();
    for (int64_t i = 0; i < options->repetitions; i++) {
        if (json_array_append_new(rates, json_real(it->rates[i])) == 0) continue;
        json_decref(rates);
        return NULL;
    }
    return json_pack("{sI sf so}", "tokens", (json_int_t)it->tokens, "median", it->median,
                     "tokens_per_second", rates);
}

static int print_results(const session *run, const test *prefill, const test *decode) {
    const llm_options *options = run->options;
    fulmen_cpu_info cpu = {.size = sizeof cpu};
    if (!succeeded(fulmen_get_cpu(&cpu))) return EXIT_FAILURE;
    int threads = options->threads ? options->threads : cpu.threads;
    if (options->json)
        return print_json(json_pack(
            "{ss so si so ss sI sI ss sI so so}", "version", fulmen_version(), "cpu",
            json_text(cpu.name), "threads", threads, "model", json_text(options->model),
            "architecture", run->info.architecture, "parameters", (json_int_t)run->info.parameters,
            "weight_bytes", (json_int_t)run->info.weight_bytes, "precision",
            precision_word(options->precision), "depth", (json_int_t)options->depth, "prefill",
            test_json(prefill, options), "decode", test_json(decode, options)));

    print_escaped(stdout, options->model);
    printf(" on %s, %d thread%s%s\n\n", cpu.name, threads, threads == 1 ? "" : "s",
           options->precision == FULMEN_PRECISION_EXACT ? ", exact" : "");
    puts("test      tokens   depth   tokens/s  each repetition");
    print_row(prefill, options);
    print_row(decode, options);
    return EXIT_SUCCESS;
}

static int run_tests(benchmark *self) {
    const llm_options *options = self->session.options;
    test prefill = {.name = "prefill", .tokens = options->prefill, .step = options->prefill};
    test decode = {.name = "decode", .tokens = options->decode, .step = 1};
    self->logits = session_allocate_logits(&self->session, 1);
    if (!self->logits || !choose_tokens(self) ||
        !feed_from(self, 0, options->depth, options->depth))
        return EXIT_FAILURE;
    machine_usage start = machine_read_usage();
    if (!run_test(self, &prefill) || !run_test(self, &decode)) return EXIT_FAILURE;
    machine_warn_if_disturbed(start);
    return print_results(&self->session, &prefill, &decode);
}

void print_bench_model_help(void) {
    print_llm_help(BENCH, help);
}

bool bench_names_model(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (strncmp(argv[i], "-m", 2) == 0 || strncmp(argv[i], "--model", 7) == 0 ||
            strncmp(argv[i], "-hf", 3) == 0 || strncmp(argv[i], "--hf-repo", 9) == 0)
            return true;
    return false;
}

int bench_model_main(int argc, char **argv) {
    llm_options options;
    int status = 0;
    if (!parse_llm_options(BENCH, help, argc, argv, &options, &status)) return status;
    int64_t longer = options.prefill > options.decode ? options.prefill : options.decode;
    if (longer == 0) return report_usage("bench", "-p and -n are both 0, so nothing is timed");
    options.length = options.depth + longer;
    if (options.length > MAX_LENGTH)
        return report_usage("bench", "the tests need a context of %" PRId64 "; the limit is %d",
                            options.length, MAX_LENGTH);

    benchmark self = {0};
    status = session_open(&self.session, &options, false) ? run_tests(&self) : EXIT_FAILURE;
    free(self.logits);
    free(self.ids);
    session_close(&self.session);
    return status;
}
