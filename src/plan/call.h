/* A checked request, with every default filled in. */
#ifndef FM_PLAN_CALL_H
#define FM_PLAN_CALL_H

#include "kernel/decode.h"
#include "os/cpu.h"
#include "plan/triangle.h"
#include "pool/pool.h"

typedef struct fm_batch {
    int64_t count;
    ptrdiff_t a, b, c; /* bytes from one product to the next */
} fm_batch;

/* How a call went, for the trace. */
typedef struct fm_outcome {
    const char *backend; /* that ran it */
    char remark[196];    /* why there, or why not elsewhere; may be empty */
    int levels;          /* of Strassen's algorithm that ran */
} fm_outcome;

typedef struct fm_call {
    fm_product product;
    fm_epilogue epilogue;
    fm_batch batch;
    const fm_kernel *kernel; /* NULL asks for the reference */
    const fm_cpu *cpu;
    int64_t mc, kc, nc; /* 0 leaves it to the plan */
    fm_team team;
    const fulmen_packed *packed; /* where a prepacked B came from, else NULL */
    fulmen_profiler *profiler;
    fm_outcome *outcome; /* NULL unless the call is traced */
    /* Calls with either of these have no epilogue, and run on the CPU with a kernel whose tiles
     * take strides. They come from the BLAS symbols, and from plan/restate.h. */
    bool is_gemv; /* one row, which takes a row form however small it is */
    fm_half half; /* of a square C with dense rows: the other is not touched */
    fm_structure structure;
    bool has_paired_columns; /* C is a complex matrix, read as reals */
} fm_call;

/* Such a call is restated as real and plain ones before it is planned: see gemm/structured.h. */
FM_INLINE bool fm_is_structured(const fm_call *call) {
    return fm_is_complex(call->product.c.type) || call->structure.a.stored ||
           call->structure.b.stored;
}

/* Otherwise the call only scales C, and reads neither A nor B. */
FM_INLINE bool fm_has_sums(const fm_call *call) {
    return call->product.k && (call->product.alpha != 0 || call->structure.alpha_im != 0);
}

/* Makes a call with no epilogue the one for Cᵀ = Bᵀ·Aᵀ. */
FM_INLINE void fm_swap_call(fm_call *call) {
    const fm_batch batch = call->batch;
    call->product = fm_swapped(&call->product), call->half = fm_other_half(call->half);
    call->structure = fm_swapped_structure(call->structure);
    call->batch.a = batch.b, call->batch.b = batch.a;
}

/* Whether B is Aᵀ, and the result therefore symmetric. */
FM_INLINE bool fm_is_x_times_xt(const fm_product *p) {
    return p->a.data == p->b.data && p->a.type == p->b.type && p->m == p->n &&
           p->a.row == p->b.col && p->a.col == p->b.row;
}

FM_INLINE fm_product fm_batch_item(const fm_product *first, const fm_batch *batch, int64_t index) {
    fm_product item = *first;
    item.a.data += index * batch->a;
    item.b.data += index * batch->b;
    item.c.data += index * batch->c;
    return item;
}

/* fm_decode_columns, for a call on any kernel or none. `b` is B of one product of the batch, and
 * `to` has C's type. */
FM_INLINE void fm_unpack_b(const fm_call *call, const fm_operand *b, int64_t first_row,
                           int64_t first_col, int64_t rows, int64_t cols, const fm_operand *to) {
    const fm_vector_unit *unit = fm_best_kernel(to->type, call->cpu->features)->unit;
    fm_decode_columns(unit, to, b, first_row, first_col, rows, cols);
}

#endif
