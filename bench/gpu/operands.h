/* Random matrices of any type that a GPU takes, on the host and on the device. */
#ifndef BENCH_GPU_OPERANDS_H
#define BENCH_GPU_OPERANDS_H

#include "report.h"

#include "gpu/kernels/kernels.h"

/* It owns its memory, which ends with its last element, and has NaN between its lines. */
typedef struct matrix {
    fulmen_matrix view;
    char *memory;
    int64_t bytes;
} matrix;

typedef enum spacing {
    DENSE,
    ALIGNED,  /* each line starts on 16 bytes */
    UNALIGNED /* the stride is odd, and the first element is not on 16 bytes either */
} spacing;

/* Values lie between -1 and 1. A quantized matrix is always dense, and by columns. */
matrix random_matrix(fulmen_type type, int64_t rows, int64_t cols, bool by_columns,
                     spacing spacing);

double element_of(const fulmen_matrix *x, int64_t i, int64_t j);

/* "f16", "q4_k" and so on. */
const char *name_of(fulmen_type type);

/* The type of an A that goes with this B. */
fulmen_type partner_of(fulmen_type type);

/* So many copies of a matrix on the device, `pitch` bytes apart. A quantized one is in panels. */
typedef struct mirror {
    void *memory;
    fm_gpu_view view;
    int64_t pitch;
} mirror;

mirror mirror_of(fulmen_cuda *cuda, const matrix *x, int64_t copies);

#endif
