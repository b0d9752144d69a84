/* fulmen bench: its arguments, and the calls and contenders that they stand for. */
#include "args.h"
#include "bench/machine.h"
#include "bench/results.h"
#include "command.h"
#include "json.h"
#include "report.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static const char help[] =
    "Usage: fulmen bench [SHAPE...] [OPTION...]\n"
    "\n"
    "Checks and times matrix products, alone or against other libraries.\n"
    "With no SHAPE and no --random, it runs a built-in set.\n"
    "\n"
    "A SHAPE is MxNxK, for C (MxN) = A (MxK) times B (KxN), then any of these, in order:\n"
    "  :NN :NT :TN :TT  which of A and B are stored transposed\n"
    "  :col             column-major\n"
    "  :beta1           add to C\n"
    "  :offN            start each matrix N elements past a cache line\n"
    "  :ldN             round each leading dimension up to a multiple of N\n"
    "  :padN            add N to each leading dimension\n"
    "\n"
    "Options:\n"
    "  --vs LIBRARY     race a library with cblas_sgemm, cblas_dgemm or dnnl_sgemm; repeatable\n"
    "  -t, --threads N  threads for every contender (default: as in 'fulmen info')\n"
    "  --type TYPE      f32 (default), f64, f16 or bf16; against the last two, rivals run f32\n"
    "  --kernel NAME    use this kernel, and compare it with the default\n"
    "  --prepacked      pack B beforehand, and compare that with plain B\n"
    "  --backend NAME   run on cpu, wgpu, cuda or auto, and compare that with the CPU\n"
    "  --guard MODE     check each result, fast or full, and compare that with no guard\n"
    "  --strassen       allow Strassen's algorithm, and compare that with the classical one\n"
    "  --profiled       attach a profiler, and compare that with none\n"
    "  --cold           rotate through copies of B, so that it comes from memory\n"
    "  --random N       add N random calls\n"
    "  --seed S         choose another set of random calls (default: 1)\n"
    "  --rounds N       interleaved rounds for each call (default: 9)\n"
    "  --json           print JSON, and move the table to stderr\n"
    "  -h, --help       print this help\n";

enum {
    DEFAULT_ROUNDS = 9,
    MAX_RANDOM_CALLS = 100000,
    COLD_CACHE_MULTIPLE = 4,
    ASSUMED_CACHE_BYTES = 32 << 20,
    /* A smaller B would take millions of copies to push itself out of the cache. */
    COLD_MIN_ELEMENTS = 4096
};

typedef struct arguments {
    fulmen_variant variant;
    const char *rivals[MAX_RIVALS];
    int rival_count, threads;
    int64_t rounds, random_calls, seed;
    bool seeded, cold, json, help;
    char **shapes;
    size_t shape_count;
} arguments;

static bool parse_count(const char *option, int64_t min, int64_t max, int64_t *value) {
    if (parse_integer(optarg, min, max, value)) return true;
    report_usage("bench", "%s takes a number from %" PRId64 " to %" PRId64 ", not '%s'", option,
                 min, max, optarg);
    return false;
}

static bool add_rival(arguments *args) {
    if (!*optarg || args->rival_count == MAX_RIVALS) {
        report_usage("bench", "--vs takes the name of a library, at most %d times", MAX_RIVALS);
        return false;
    }
    args->rivals[args->rival_count++] = optarg;
    return true;
}

static bool parse_option(int option, arguments *args) {
    switch (option) {
    case 'v': return add_rival(args);
    case 't': return parse_threads("bench", optarg, &args->threads);
    case 'y': return parse_type_name("bench", "--type", optarg, FULMEN_BF16, &args->variant.type);
    case 'n': return parse_count("--random", 1, MAX_RANDOM_CALLS, &args->random_calls);
    case 'r': return parse_count("--rounds", 1, MAX_ROUNDS, &args->rounds);
    case 's': args->seeded = true; return parse_count("--seed", 0, UINT32_MAX, &args->seed);
    case 'k': args->variant.kernel = optarg; return true;
    case 'p': args->variant.prepacked = true; return true;
    case 'b': return parse_backend("bench", optarg, &args->variant.backend);
    case 'g': return parse_guard("bench", optarg, &args->variant.guard);
    case 'a': args->variant.algorithm = FULMEN_ALGORITHM_STRASSEN; return true;
    case 'f': args->variant.profiled = true; return true;
    case 'c': args->cold = true; return true;
    case 'j': args->json = true; return true;
    case 'h': args->help = true; return true;
    default: return false;
    }
}

static bool parse_arguments(int argc, char **argv, arguments *args) {
    static const struct option options[] = {
        {"vs", required_argument, NULL, 'v'},      {"threads", required_argument, NULL, 't'},
        {"type", required_argument, NULL, 'y'},    {"random", required_argument, NULL, 'n'},
        {"rounds", required_argument, NULL, 'r'},  {"seed", required_argument, NULL, 's'},
        {"kernel", required_argument, NULL, 'k'},  {"prepacked", no_argument, NULL, 'p'},
        {"cold", no_argument, NULL, 'c'},          {"json", no_argument, NULL, 'j'},
        {"backend", required_argument, NULL, 'b'}, {"guard", required_argument, NULL, 'g'},
        {"strassen", no_argument, NULL, 'a'},      {"profiled", no_argument, NULL, 'f'},
        {"help", no_argument, NULL, 'h'},          {0}};
    *args = (arguments){.rounds = DEFAULT_ROUNDS, .seed = 1};
    for (int option; (option = next_option(argc, argv, ":ht:", options)) != -1;)
        if (!parse_option(option, args)) return false;
    args->shapes = argv + optind;
    args->shape_count = (size_t)(argc - optind);
    if (args->seeded && !args->random_calls) {
        report_usage("bench", "--seed needs --random");
        return false;
    }
    return true;
}

static bool check_kernel(const fulmen_variant *variant) {
    if (!variant->kernel || strcmp(variant->kernel, "reference") == 0) return true;
    fulmen_kernel_info kernel = {.size = sizeof kernel};
    if (!parse_kernel("bench", variant->kernel, &kernel)) return false;
    if (kernel.type == sum_type(variant->type)) return true;
    report_usage("bench", "kernel %s sums in %s, which does not suit --type %s", kernel.name,
                 type_word(kernel.type), type_word(variant->type));
    return false;
}

static bool suits(const arguments *args, const gemm_call *call) {
    return !args->cold || call->k * call->n >= COLD_MIN_ELEMENTS;
}

/* Returns the number of calls, or 0 after reporting a bad shape. */
static size_t choose_calls(const arguments *args, race_row *rows) {
    size_t count = 0;
    for (; count < args->shape_count; count++) {
        const char *fault = call_parse(args->shapes[count], &rows[count].call);
        if (!fault && !suits(args, &rows[count].call))
            fault = "--cold needs a B of at least 4096 elements";
        if (fault) {
            report_usage("bench", "bad shape '%s': %s", args->shapes[count], fault);
            return 0;
        }
    }
    uint64_t state = (uint64_t)args->seed;
    while (count < args->shape_count + (size_t)args->random_calls) {
        rows[count].call = call_random(&state);
        count += suits(args, &rows[count].call);
    }
    if (count) return count;
    for (size_t i = 0; i < call_builtin_count(); i++) {
        rows[count].call = call_builtin(i);
        count += suits(args, &rows[count].call);
    }
    return count;
}

static bool name_is_taken(const race *run, const char *name) {
    for (int who = 0; who < run->count; who++)
        if (strcmp(run->contenders[who].name, name) == 0) return true;
    return false;
}

static void enter(race *run, const char *name, const char *library, fulmen_variant variant) {
    contender *entry = &run->contenders[run->count];
    *entry = (contender){.library = library, .variant = variant};
    snprintf(entry->name, sizeof entry->name, "%s", name);
    for (int copy = 2; name_is_taken(run, entry->name); copy++)
        snprintf(entry->name, sizeof entry->name, "%.19s#%d", name, copy);
    run->count++;
}

static bool is_extension(const char *text) {
    return strncmp(text, ".so", 3) == 0 || strcmp(text, ".dylib") == 0;
}

/* "dir/libopenblas.so.0" is "openblas". */
static void enter_rival(race *run, const char *library, fulmen_type type) {
    const char *slash = strrchr(library, '/'), *stem = slash ? slash + 1 : library;
    if (strncmp(stem, "lib", 3) == 0) stem += 3;
    char name[20] = "";
    for (size_t i = 0; i < sizeof name - 1 && stem[i] && !is_extension(stem + i); i++)
        name[i] = (char)(isascii(stem[i]) && isgraph(stem[i]) ? stem[i] : '_');
    enter(run, name[0] ? name : "rival", library, (fulmen_variant){.type = type});
}

/* What a variant's gain is measured against. Prepacked 16-bit weights meet prepacked f32 ones, so
 * that the ratio shows the type's part alone, and the guard's part is shown in the same way. */
static fulmen_variant baseline_of(fulmen_variant variant) {
    fulmen_type type = sum_type(variant.type);
    return (fulmen_variant){
        .type = type, .prepacked = variant.prepacked && (type != variant.type || variant.guard)};
}

static void enter_contenders(const arguments *args, race *run) {
    fulmen_variant variant = args->variant, baseline = baseline_of(variant);
    enter(run, "fulmen", NULL, variant);
    if (variant.type != baseline.type || variant_needs_options(&variant))
        enter(run, "baseline", NULL, baseline);
    for (int i = 0; i < args->rival_count; i++)
        enter_rival(run, args->rivals[i], baseline.type);
}

static int run_calls(const arguments *args, race_row *rows, size_t count) {
    fulmen_cpu_info cpu = {.size = sizeof cpu};
    if (fulmen_get_cpu(&cpu) != FULMEN_OK) return report_error("%s", fulmen_last_error());
    race run = {.threads = args->threads ? args->threads : (int)cpu.threads,
                .rounds = (int)args->rounds};
    if (args->cold)
        run.cold_bytes =
            COLD_CACHE_MULTIPLE * (size_t)(cpu.l3_bytes ? cpu.l3_bytes : ASSUMED_CACHE_BYTES);
    enter_contenders(args, &run);
    machine_export_threads(run.threads);
    machine_pin(run.threads);
    if (args->rival_count) machine_warn_of_handicaps();
    machine_usage start = machine_read_usage();
    if (!race_open(&run, rows, count)) {
        race_close(&run);
        return EXIT_FAILURE;
    }

    results found = {.race = &run,
                     .rows = rows,
                     .count = count,
                     .cpu_name = cpu.name,
                     .table = args->json ? stderr : stdout};
    results_print_heading(&found);
    for (size_t i = 0; i < count; i++) {
        race_run(&run, &rows[i]);
        results_print_row(&found, &rows[i]);
    }
    race_close(&run);
    results_print_summary(&found);
    machine_warn_if_disturbed(start);
    int status = args->json ? print_json(results_json(&found)) : EXIT_SUCCESS;
    return run.failed ? EXIT_FAILURE : status;
}

int bench_main(int argc, char **argv) {
#if FULMEN_HAS_LLM
    if (bench_names_model(argc, argv)) return bench_model_main(argc, argv);
#endif
    arguments args;
    if (!parse_arguments(argc, argv, &args)) return EXIT_USAGE;
    if (args.help) {
        fputs(help, stdout);
#if FULMEN_HAS_LLM
        putchar('\n');
        print_bench_model_help();
#endif
        return EXIT_SUCCESS;
    }
    /* Before the library first looks, so that this count is its default, as it is the rivals'. */
    if (args.threads) machine_export_threads(args.threads);
    /* These flags outrank the environment for the baseline too, which is then the plain call. */
    if (args.variant.backend) unsetenv("FULMEN_BACKEND");
    if (args.variant.guard) unsetenv("FULMEN_GUARD");
    if (args.variant.algorithm) unsetenv("FULMEN_STRASSEN");
    if (!check_kernel(&args.variant)) return EXIT_USAGE;

    size_t room = args.shape_count + (size_t)args.random_calls + call_builtin_count();
    race_row *rows = calloc(room, sizeof *rows);
    if (!rows) return report_error("out of memory");
    size_t count = choose_calls(&args, rows);
    int status = count ? run_calls(&args, rows, count) : EXIT_USAGE;
    free(rows);
    return status;
}
