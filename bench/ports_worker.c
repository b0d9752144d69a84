/* One turn of bench/ports.py. It builds for every system, which `fulmen bench` does not.
 *
 * Usage: ports_worker {KERNEL|default} THREADS {SIDE:NN|SIDE:NT|SIDE:TN}...
 * It prints the kernel's name, and then the GFLOP/s of each square f32 product. */
#include <fulmen/fulmen.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static _Noreturn void fail(const char *why) {
    (void)fprintf(stderr, "%s\n", why);
    exit(EXIT_FAILURE);
}

static fulmen_matrix square(float *data, int64_t side, char layout) {
    fulmen_matrix x = fulmen_dense(data, FULMEN_F32, side, side);
    if (layout == 'T') x.row_stride = 1, x.col_stride = side;
    return x;
}

/* The fastest call counts, as other work on the machine can only slow one down. */
static double time_shape(const char *shape, const fulmen_options *options) {
    enum { LINE = 64, LEAST_CALLS = 3 };
    char *layouts = NULL;
    const int64_t side = strtoll(shape, &layouts, 10), elements = side * side;
    if (side < 1 || side > 8192 || strlen(layouts) != 3) fail("a shape is like 512:NT");
    char *memory = malloc(3 * (size_t)elements * sizeof(float) + LINE);
    if (!memory) fail("out of memory");
    float *data = (float *)(memory + -(uintptr_t)memory % LINE);
    for (int64_t i = 0; i < 3 * elements; i++)
        data[i] = (float)(i % 7 - 3);
    const fulmen_matrix a = square(data, side, layouts[1]);
    const fulmen_matrix b = square(data + elements, side, layouts[2]);
    const fulmen_matrix c = square(data + 2 * elements, side, 'N');

    double least = 0;
    const double deadline = now() + 0.25;
    for (int call = 0; call < LEAST_CALLS || now() < deadline; call++) {
        const double start = now();
        if (fulmen_matmul(1, &a, &b, 0, &c, options) != FULMEN_OK) fail(fulmen_last_error());
        const double seconds = now() - start;
        if (!call || seconds < least) least = seconds;
    }
    free(memory);
    return 2e-9 * (double)(elements * side) / least;
}

static const char *default_kernel(void) {
    fulmen_kernel_info kernel = {.size = sizeof kernel};
    for (int i = 0; fulmen_get_kernel(i, &kernel) == FULMEN_OK; i++)
        if (kernel.is_default && kernel.type == FULMEN_F32) return kernel.name;
    fail("there is no default kernel");
}

int main(int count, char **words) {
    if (count < 4) fail("give a kernel, a number of threads and some shapes");
    const fulmen_options options = {.size = sizeof options,
                                    .kernel = strcmp(words[1], "default") == 0 ? default_kernel()
                                                                               : words[1],
                                    .threads = (int)strtol(words[2], NULL, 10)};
    printf("%s\n", options.kernel);
    for (int i = 3; i < count; i++)
        printf("%.3f\n", time_shape(words[i], &options));
    return EXIT_SUCCESS;
}
