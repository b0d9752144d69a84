/* The subcommands. Each gets its own name as argv[0], answers --help, and returns an exit status.
 * main() flushes stdout afterwards, and turns a failed write into a failure. */
#ifndef FULMEN_CLI_COMMAND_H
#define FULMEN_CLI_COMMAND_H

#include <stdbool.h>
#include <stdlib.h>

/* The command line itself is wrong. Every other error is EXIT_FAILURE. */
enum { EXIT_USAGE = 2 };

int bench_main(int argc, char **argv);
int gguf_main(int argc, char **argv);
int info_main(int argc, char **argv);
int matmul_main(int argc, char **argv);
int plan_main(int argc, char **argv);
int profile_main(int argc, char **argv);
int ptx_main(int argc, char **argv);

/* Only in a build with libfulmen_llm. */
int chat_main(int argc, char **argv);
int convert_main(int argc, char **argv);
int embed_main(int argc, char **argv);
int pull_main(int argc, char **argv);
int perplexity_main(int argc, char **argv);
int run_main(int argc, char **argv);
int serve_main(int argc, char **argv);
int tokenize_main(int argc, char **argv);
/* With --model among its arguments, `bench` is this other command. */
bool bench_names_model(int argc, char **argv);
int bench_model_main(int argc, char **argv);
void print_bench_model_help(void);

#endif
