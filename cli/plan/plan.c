/* fulmen plan: its arguments, and the questions that it puts to the cost model. */
#include "args.h"
#include "bench/operands.h"
#include "command.h"
#include "json.h"
#include "output.h"
#include "plan/forecast.h"
#include "report.h"

#include <string.h>

static const char help[] =
    "Usage: fulmen plan SHAPE [OPTION...]\n"
    "       fulmen plan --describe [--threads N]\n"
    "\n"
    "Predicts a multiplication's time on each back end, and shows which one auto would choose.\n"
    "A SHAPE is MxNxK, with any of the suffixes in 'fulmen help bench'.\n"
    "\n"
    "Options:\n"
    "  --hardware FILE  plan for the machine that FILE describes (default: measure this one)\n"
    "  --describe       print the machine's description as JSON, which --hardware reads\n"
    "  -t, --threads N  the most CPU threads to use\n"
    "  --type TYPE      of A and B: f32 (default), f64, f16 or bf16\n"
    "  --weights TYPE   of B alone; also a quantized type such as q4_k, with a SHAPE that is :NT\n"
    "  --prepacked      B was packed beforehand\n"
    "  --resident       B was packed, and is on the GPU already\n"
    "  --svg FILE       draw the roofline, with the call on it\n"
    "  --json           print JSON\n"
    "  -h, --help       print this help\n";

typedef struct arguments {
    gemm_call call;
    const char *hardware, *svg;
    int threads;
    fulmen_type type, weights;
    bool has_weights, prepacked, resident, describe, json, help;
} arguments;

static bool parse_option(int option, arguments *args) {
    switch (option) {
    case 't': return parse_threads("plan", optarg, &args->threads);
    case 'y': return parse_type_name("plan", "--type", optarg, FULMEN_BF16, &args->type);
    case 'w':
        args->has_weights = true;
        return parse_type_name("plan", "--weights", optarg, FULMEN_MXFP4, &args->weights);
    case 'f': args->hardware = optarg; return true;
    case 's': args->svg = optarg; return true;
    case 'p': args->prepacked = true; return true;
    case 'r': args->resident = true; return true;
    case 'd': args->describe = true; return true;
    case 'j': args->json = true; return true;
    case 'h': args->help = true; return true;
    default: return false;
    }
}

static int parse_arguments(int argc, char **argv, arguments *args) {
    static const struct option options[] = {{"hardware", required_argument, NULL, 'f'},
                                            {"describe", no_argument, NULL, 'd'},
                                            {"threads", required_argument, NULL, 't'},
                                            {"type", required_argument, NULL, 'y'},
                                            {"weights", required_argument, NULL, 'w'},
                                            {"prepacked", no_argument, NULL, 'p'},
                                            {"resident", no_argument, NULL, 'r'},
                                            {"svg", required_argument, NULL, 's'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    *args = (arguments){0};
    for (int option; (option = next_option(argc, argv, ":ht:", options)) != -1;)
        if (!parse_option(option, args)) return EXIT_USAGE;
    if (args->help) return EXIT_SUCCESS;
    if (args->describe)
        return optind < argc || args->svg || args->hardware
                   ? report_usage("plan", "--describe takes no shape, --hardware or --svg")
                   : EXIT_SUCCESS;
    if (argc - optind != 1) return report_usage("plan", "expected one shape, such as 512x512x512");
    if (!args->has_weights) args->weights = args->type;
    if ((args->weights == FULMEN_F64) != (args->type == FULMEN_F64))
        return report_usage("plan", "either both of --type and --weights are f64, or neither is");
    const char *fault = call_parse(argv[optind], &args->call);
    return fault ? report_usage("plan", "bad shape '%s': %s", argv[optind], fault) : EXIT_SUCCESS;
}

static fulmen_status predict(const arguments *args, const forecast *self, fulmen_backend backend,
                             fulmen_prediction *prediction) {
    const operand_set set = operands_place(&args->call, self->a_type, 0, &(operand_arena){0});
    fulmen_matrix b = set.stored.b;
    b.type = self->b_type;
    const fulmen_hardware hardware = hardware_view(&self->machine);
    const fulmen_options options = {.size = sizeof options,
                                    .threads = args->threads,
                                    .backend = backend,
                                    .hardware = &hardware};
    prediction->size = sizeof *prediction;
    return fulmen_predict(&set.stored.a, &b, args->call.beta_one, &set.c, self->placement, &options,
                          prediction);
}

static int predict_all(const arguments *args, forecast *self) {
    call_label(&args->call, self->shape);
    self->a_type = args->type;
    self->b_type = args->weights;
    self->placement = args->resident    ? FULMEN_B_RESIDENT
                      : args->prepacked ? FULMEN_B_PACKED
                                        : FULMEN_B_PLAIN;
    if (predict(args, self, FULMEN_BACKEND_AUTO, &self->choice) != FULMEN_OK)
        return report_error("%s", fulmen_last_error());
    for (int backend = FULMEN_BACKEND_CPU; backend <= LAST_BACKEND; backend++) {
        if (predict(args, self, (fulmen_backend)backend, &self->on[backend]) == FULMEN_OK) continue;
        self->on[backend].size = 0;
        char *absence = self->machine.absence[backend];
        if (!*absence) snprintf(absence, ABSENCE_SIZE, "%s", fulmen_last_error());
    }
    return EXIT_SUCCESS;
}

/* Commits the output, or discards it. */
static bool save_picture(const forecast *self, output *out) {
    char *text = NULL;
    size_t length = 0;
    FILE *svg = open_memstream(&text, &length);
    if (svg) forecast_draw(self, svg);
    const bool is_drawn = svg && fclose(svg) == 0;
    if (!is_drawn) report_error("out of memory"), output_discard(out);
    const bool is_saved = is_drawn && output_write(out, text, length) && output_commit(out);
    free(text);
    return is_saved;
}

static bool find_machine(const arguments *args, machine *found) {
    return args->hardware ? hardware_read(found, args->hardware, args->threads)
                          : hardware_measure(found, args->threads);
}

int plan_main(int argc, char **argv) {
    arguments args;
    forecast found = {0};
    const int status = parse_arguments(argc, argv, &args);
    if (status) return status;
    if (args.help) {
        fputs(help, stdout);
        return EXIT_SUCCESS;
    }
    if (args.describe)
        return find_machine(&args, &found.machine) ? print_json(hardware_json(&found.machine))
                                                   : EXIT_FAILURE;

    output picture;
    if (args.svg && !output_open(&picture, args.svg)) return EXIT_FAILURE;
    if (!find_machine(&args, &found.machine) || predict_all(&args, &found)) {
        if (args.svg) output_discard(&picture);
        return EXIT_FAILURE;
    }
    if (args.svg && !save_picture(&found, &picture)) return EXIT_FAILURE;
    if (args.svg && strcmp(args.svg, "-") == 0) return EXIT_SUCCESS;
    if (args.json) return print_json(forecast_json(&found));
    forecast_print(&found);
    return EXIT_SUCCESS;
}
