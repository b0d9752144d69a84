/* Random quantized weights, for the tests of both back ends. */
#ifndef TESTS_GPU_WEIGHTS_H
#define TESTS_GPU_WEIGHTS_H

#include <fulmen/gemm.h>

#include <stdbool.h>

/* Those that stay at their width on a device. */
static const fulmen_type gpu_weight_types[] = {FULMEN_Q4_0, FULMEN_Q8_0, FULMEN_Q4_K, FULMEN_Q6_K};

typedef struct weights {
    fulmen_matrix view; /* k×n, with its blocks along k */
    size_t bytes;
} weights;

weights weights_create(fulmen_type type, int64_t k, int64_t n);
void weights_free(const weights *w);

/* Whether m rows times such weights give the oracle's result on the back end: as they lie in a
 * file, and from each of the layouts into which the CPU packs them. */
bool weights_multiply_rightly(fulmen_backend backend, fulmen_type type, int64_t m);

#endif
