/* What all the kernels share: their parameters, a block's place in C and in k, and reading and
 * writing at the edges of matrices. */
#ifndef FM_GPU_KERNELS_FRAME_H
#define FM_GPU_KERNELS_FRAME_H

#include "gpu/kernels/kernels.h"
#include "gpu/kernels/notation.h"

/* Operands are read in chunks: as many neighbouring elements as one vector load holds. */
enum { FM_CHUNK_BYTES = 16 };

/* Rows of A or columns of B. The two differ in nothing else, so `outer` is m or n. */
typedef struct fm_gpu_side {
    value origin;                 /* the address of the first element */
    value outer_stride, k_stride; /* in bytes */
    value extent;                 /* how much of `outer` is left from the origin; at least 1 */
    bool along_k;
    int element_bytes, chunk_length;
} fm_gpu_side;

typedef struct fm_gpu_frame {
    fulmen_ptx *p;
    const fm_gpu_kernel *kernel;
    const fm_gpu_shape *shape;
    int sm;
    value thread, alpha, beta;
    value first_k, k;     /* the block's part of k: where it starts, and its length */
    fm_gpu_side sides[2]; /* A and B, from first_k on */
    value a_batch_stride; /* in bytes, like C's */
    value c, c_row_stride, c_col_stride;
    value row, col; /* of the tile in C, once the frame has been moved to one */
} fm_gpu_frame;

/* Loads the parameters of the kernel just begun. The sides are then the whole of m and n. */
fm_gpu_frame fm_gpu_open_frame(fulmen_ptx *p, const fm_gpu_kernel *kernel, int sm);

/* The frame whose sides start at the block's tile. */
fm_gpu_frame fm_gpu_at_own_tile(const fm_gpu_frame *whole);

/* How much of k a loop over vectors can cover in steps of `unit`. It is none unless the chunks are
 * contiguous and aligned, and with `needs_whole_chunks`, none if one straddles the end of m or n.
 */
value fm_gpu_vector_depth(const fm_gpu_frame *frame, int unit, bool needs_whole_chunks);

value fm_gpu_address(fulmen_ptx *p, const fm_gpu_side *side, value outer, value k);

/* The same for `length` elements of `outer`, moved back inside the matrix if they lie past its
 * edge. What is read there only reaches sums that are never stored. */
value fm_gpu_clamped_address(fulmen_ptx *p, const fm_gpu_side *side, value outer, value k,
                             int length);

/* Reads the chunk at `address`, which is that of (outer, k), one element at a time, into four new
 * registers: F32, or U32 that each hold two elements. Elements outside the matrix are zero. */
void fm_gpu_gather(const fm_gpu_frame *frame, const fm_gpu_side *side, value address, value outer,
                   value k, value words[4]);

/* A thread's rows or columns in the tile: `count` of them, in runs that start `pitch` apart. */
typedef struct fm_gpu_runs {
    value first;
    int count, run, pitch;
} fm_gpu_runs;

enum { FM_GPU_MAX_COLS = 16 }; /* of the sums that are stored at a time */

/* C = alpha·sums + beta·C, for those of the row-major sums that lie inside C. */
void fm_gpu_store_sums(const fm_gpu_frame *frame, const value *sums, fm_gpu_runs rows,
                       fm_gpu_runs cols);

#endif
