#include "llm/convert/convert.h"

#include "args.h"
#include "command.h"
#include "llm/convert/tensors.h"
#include "llm/convert/vocabulary.h"
#include "llm/failure.h"
#include "llm/text.h"

#include <unistd.h>

static const char help[] =
    "Usage: fulmen convert FOLDER [-o FILE] [--type TYPE]\n"
    "\n"
    "Converts a folder with config.json, tokenizer.json and safetensors to a GGUF file, and prints "
    "its\n"
    "path. It takes Llama, Mistral, Qwen2, Qwen3, Granite, SmolLM3 and BERT.\n"
    "\n"
    "Options:\n"
    "  -o, --output FILE  Where to write it (default: TYPE.gguf in the folder)\n"
    "  --type TYPE        q8_0 (default), q4_0, f16 or bf16\n"
    "  -h, --help         Show this help\n";

static const char *const type_names[] = {
    [FULMEN_F16] = "f16", [FULMEN_BF16] = "bf16", [FULMEN_Q4_0] = "q4_0", [FULMEN_Q8_0] = "q8_0"};
static const uint32_t file_types[] = {
    [FULMEN_F16] = 1, [FULMEN_BF16] = 32, [FULMEN_Q4_0] = 2, [FULMEN_Q8_0] = 7};

bool parse_stored_type(const char *command, const char *flag, const char *text, fulmen_type *type) {
    const int place =
        parse_word(command, flag, text, type_names, sizeof type_names / sizeof *type_names);
    if (place >= 0) *type = (fulmen_type)place;
    return place >= 0;
}

static bool write_file(header *h, const tensor_plan *plan, const model_settings *s,
                       const char *path) {
    if (s->factor_count)
        put_tensor(h, "rope_freqs.weight", 1, &(int64_t){s->factor_count}, FULMEN_F32);
    output out;
    if (!output_open(&out, path)) return false;
    bool done = header_write(h, &out);
    const bool shows_progress = isatty(STDERR_FILENO);
    for (size_t i = 0; done && i < plan->count; i++) {
        if (shows_progress) fprintf(stderr, "Converting %3zu%%\r", 100 * i / plan->count);
        done = write_tensor(&plan->tensors[i], &out);
    }
    if (shows_progress) fputs("\033[K", stderr);
    const size_t factor_bytes = (size_t)s->factor_count * sizeof *s->factors;
    done = done && output_write(&out, s->factors, factor_bytes) &&
           write_padding(&out, factor_bytes) && output_commit(&out);
    if (!done) output_discard(&out);
    return done;
}

bool convert_folder(const char *folder, fulmen_type type, const char *path) {
    json_t *documents[DOCUMENTS] = {0};
    header h;
    model_settings settings = {0};
    safetensors sources = {0};
    tensor_plan plan = {0};
    bool done = header_open(&h) && read_documents(folder, documents) &&
                put_settings(&h, documents, &settings) &&
                put_vocabulary(&h, documents, settings.tokens);
    free_documents(documents);
    if (done && path) {
        put_count(&h, "general.file_type", file_types[type]);
        put_count(&h, "general.quantization_version", 2);
        done = safetensors_open(&sources, folder) &&
               plan_tensors(&h, &sources, &settings, type, &plan) &&
               write_file(&h, &plan, &settings, path);
    }
    free(plan.tensors);
    safetensors_close(&sources);
    header_close(&h);
    return done;
}

int convert_main(int argc, char **argv) {
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"type", required_argument, NULL, 't'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    const char *path = NULL;
    fulmen_type type = FULMEN_Q8_0;
    for (int option; (option = next_option(argc, argv, ":ho:", options)) != -1;) {
        if (option == 'h') return fputs(help, stdout), EXIT_SUCCESS;
        if (option == 'o')
            path = optarg;
        else if (option != 't' || !parse_stored_type("convert", "--type", optarg, &type))
            return EXIT_USAGE;
    }
    if (optind == argc) return report_usage("convert", "no folder given");
    if (optind + 1 < argc)
        return report_usage("convert", "unexpected argument '%s'", argv[optind + 1]);
    char *target =
        path ? format_text("%s", path) : format_text("%s/%s.gguf", argv[optind], type_names[type]);
    const bool done = target && convert_folder(argv[optind], type, target);
    if (done && strcmp(target, "-") != 0) puts(target);
    free(target);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
