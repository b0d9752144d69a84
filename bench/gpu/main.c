/* Checks and times Fulmen on this machine's GPU. docs/gpu.md explains the report. */
#include "report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SIDE = 1 << 16 };

static const char usage[] =
    "gpu_report test [--quick], or gpu_report bench [MxNxK], with each side from 1 to 65536";

_Noreturn void give_up(const char *what, const char *why) {
    fflush(stdout);
    fprintf(stderr, "gpu_report: %s: %s\n", what, why);
    exit(EXIT_FAILURE);
}

void must(fulmen_status status) {
    if (status != FULMEN_OK) give_up("Fulmen failed", fulmen_last_error());
}

void *host_memory(int64_t bytes) {
    void *memory = malloc((size_t)bytes + 1);
    if (!memory) give_up("cannot make the operands", "out of memory");
    return memory;
}

static int by_value(const void *x, const void *y) {
    const double first = *(const double *)x, second = *(const double *)y;
    return (first > second) - (first < second);
}

double median_of(double seconds[ROUNDS]) {
    qsort(seconds, ROUNDS, sizeof *seconds, by_value);
    return seconds[ROUNDS / 2];
}

static shape parse_shape(const char *text) {
    long sides[3];
    for (int d = 0; d < 3; d++) {
        char *end = NULL;
        sides[d] = strtol(text, &end, 10);
        if (sides[d] < 1 || sides[d] > LONGEST_SIDE || *end != (d < 2 ? 'x' : '\0'))
            give_up("usage", usage);
        text = end + 1;
    }
    return (shape){sides[0], sides[1], sides[2]};
}

/* Prints the back end's first device, and says whether it is one to run on. */
static bool describe(const char *name, fulmen_backend backend, bool takes_software) {
    fulmen_device_info device = {.size = sizeof device};
    if (fulmen_get_device(backend, 0, &device) != FULMEN_OK) {
        printf("%s: %s\n", name, fulmen_last_error());
        return false;
    }
    const bool is_left_out = device.kind == FULMEN_DEVICE_SOFTWARE && !takes_software;
    printf("%s: %s (%s; %s)%s\n", name, device.name, device.architecture, device.driver,
           is_left_out ? ", which is software on the CPU, and is left out" : "");
    return !is_left_out;
}

int main(int argc, char **argv) {
    const bool tests = argc > 1 && strcmp(argv[1], "test") == 0;
    const bool is_quick = tests && argc > 2 && strcmp(argv[2], "--quick") == 0;
    if (tests ? argc != 2 + is_quick : argc < 2 || argc > 3 || strcmp(argv[1], "bench") != 0)
        give_up("usage", usage);
    const shape only = !tests && argc > 2 ? parse_shape(argv[2]) : (shape){0};
    setvbuf(stdout, NULL, _IOLBF, 0);

    printf("# Fulmen %s: GPU %s\n\n", FULMEN_VERSION, tests ? "checks" : "speed");
    bool has[FULMEN_BACKEND_AUTO] = {[FULMEN_BACKEND_CPU] = true};
    has[FULMEN_BACKEND_CUDA] = describe("cuda", FULMEN_BACKEND_CUDA, is_quick);
    has[FULMEN_BACKEND_WGPU] = describe("wgpu", FULMEN_BACKEND_WGPU, is_quick);
    if (!has[FULMEN_BACKEND_CUDA] && !has[FULMEN_BACKEND_WGPU])
        give_up("there is no GPU here", "the lines above say why");

    int failures = 0;
    if (has[FULMEN_BACKEND_CUDA])
        failures += tests ? check_cuda_kernels(is_quick) : race_on_device(only);
    for (fulmen_backend backend = FULMEN_BACKEND_CUDA; tests && backend > FULMEN_BACKEND_CPU;
         backend--)
        if (has[backend]) failures += check_calls(backend, is_quick);
    if (!tests && !only.m) failures += race_whole_calls(has);
    printf("\n%d failures\n", failures);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
