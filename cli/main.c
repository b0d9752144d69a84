#include "command.h"
#include "report.h"

#include <fulmen/status.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"matmul", matmul_main, "Multiply two .npy files"},
    {"bench", bench_main, "Time multiplications, alone or against a BLAS"},
    {"profile", profile_main, "Show where the time of a multiplication goes"},
    {"plan", plan_main, "Predict a multiplication's time on each back end"},
#if FULMEN_HAS_LLM
    {"run", run_main, "Continue a text with a language model"},
    {"chat", chat_main, "Talk with a language model"},
    {"serve", serve_main, "Serve a language model through OpenAI's API"},
    {"perplexity", perplexity_main, "Measure how well a language model predicts a text"},
    {"embed", embed_main, "Turn texts into vectors"},
    {"pull", pull_main, "Fetch a model from Hugging Face, as a GGUF file"},
    {"convert", convert_main, "Convert a folder of safetensors to a GGUF file"},
    {"tokenize", tokenize_main, "Print the ids of a text's tokens"},
#endif
#if FULMEN_HAS_GGUF
    {"gguf", gguf_main, "Show a GGUF file's metadata and tensors"},
#endif
#if FULMEN_HAS_GPU
    {"ptx", ptx_main, "Print a GPU kernel as PTX"},
#endif
    {"info", info_main, "Show the CPU, caches, threads and kernels"},
};
enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static int print_help(void) {
    puts("Usage: fulmen COMMAND [ARGUMENTS]\n"
         "\n"
         "Fast matrix multiplication.\n"
         "\n"
         "Commands:");
    for (int i = 0; i < COMMAND_COUNT; i++) {
        printf("  %-12s%s\n", commands[i].name, commands[i].summary);
    }
    puts("\n"
         "Options:\n"
         "  -h, --help  Show this help\n"
         "  --version   Show the version\n"
         "\n"
         "'fulmen help COMMAND' describes a command.");
    return EXIT_SUCCESS;
}

static int run_command(int argc, char **argv) {
    for (int i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(argv[0], commands[i].name) == 0) return commands[i].run(argc, argv);
    }
    return report_usage(NULL, "unknown %s '%s'", argv[0][0] == '-' ? "option" : "command", argv[0]);
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) return report_usage(NULL, "no command given");
    if (strcmp(argv[1], "--version") == 0) {
        if (argc > 2) return report_usage(NULL, "unexpected argument '%s'", argv[2]);
        printf("fulmen %s\n", fulmen_version());
        return EXIT_SUCCESS;
    }
    if (!asks_for_help(argv[1])) return run_command(argc - 1, argv + 1);

    if (argc > 3) return report_usage(NULL, "unexpected argument '%s'", argv[3]);
    if (argc == 2 || asks_for_help(argv[2])) return print_help();
    char option[] = "--help";
    return run_command(2, (char *[]){argv[2], option, NULL});
}

/* If stderr were closed, a result file would get its number, and every message. The stand-ins are
 * read-only, so writing to them still fails. */
static void occupy_standard_descriptors(void) {
    int descriptor = 0;
    do {
        descriptor = open("/dev/null", O_RDONLY);
    } while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0) close(descriptor);
}

int main(int argc, char **argv) {
    occupy_standard_descriptors();
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then an error like a full disk */

    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0) {
        return report_error("cannot write to standard output: %s", strerror(errno));
    }
    return ferror(stdout) ? report_error("cannot write to standard output") : status;
}
