/* Chooses the order of summation: the method, the depth of a block, and the chunks of k. */
#include "plan/plan.h"

enum {
    MOST_CHUNKS = 16,
    SHARED_ROW_BYTES =
        8 << 10 /* threads that shared a shorter row would fetch each other's lines */
};

/* Few rows stream a plain B, whose rows may crowd into few cache sets. From memory it comes twice
 * as fast in a few long rows at a time, which is worth passing over a small C more often. */
static int64_t depth_for_few_rows(const fm_tuning *tuning, const fm_product *p) {
    if (!fm_has_dense_rows(&p->c, p->n)) return 2 * tuning->streamed_kc; /* each block copies C */
    const bool is_far =
        (double)p->k * (double)p->n > (p->m <= FM_MAX_WIDE_ROWS ? 1 : 2) * FM_FAR_ELEMENTS;
    if (p->b.type != p->c.type || !is_far || p->n < 512 || p->m > FM_ONE_PASS_ROWS + 6)
        return tuning->streamed_kc;
    return p->m <= FM_ONE_PASS_ROWS ? tuning->followed_rows / 2 : tuning->followed_rows;
}

/* The most steps in a block. The deeper it is, the less often C is read and written. */
static int64_t deepest_block(const fm_kernel *kernel, fm_tile_form form, const fm_product *p) {
    const fm_tuning *tuning = kernel->tuning;
    const int64_t kc = 64 * (int64_t)kernel->unit->lanes, nr = fm_main_tiling(kernel)->nr;
    if (fm_is_row_form(form)) {
        const bool copies_a = fm_runs_along_k(form) || p->a.type != p->c.type;
        return copies_a ? FM_DOTTED_BYTES / fm_size_of(p->c.type) : p->k;
    }
    /* Few rows of A stay in L2 at a depth at which B's columns come from memory in long runs. */
    if (form == FM_DOT && p->m <= 16 && fm_has_dense_cols(&p->b, p->k))
        return fm_max((p->m <= 4 ? 16 : 4) * kc, 16 * FM_KIB / fm_size_of(p->c.type));
    if (form != FM_OUTER) return 4 * kc;
    /* With a transposed A, both operands are contiguous along their short sides. Each tile takes a
     * little of every line, so both blocks should fit in L1. */
    const bool is_turned = !fm_has_dense_rows(&p->a, p->k) && fm_has_dense_rows(&p->b, p->n);
    if (tuning->turned_elements && is_turned && p->m > FM_ONE_PASS_ROWS && p->m + p->n <= 128)
        return fm_clamp(tuning->turned_elements / (p->m + p->n) & -16, 64, 256);
    if (p->m > 1 && p->m <= tuning->few_rows && p->n > nr && fm_has_dense_rows(&p->b, p->n))
        return depth_for_few_rows(tuning, p);
    if (!fm_has_dense_rows(&p->a, p->k)) {
        /* So few lines of a transposed A stay in L1 from one tile to the next. */
        if (p->n <= nr || (p->m <= 128 && p->n <= 128)) return 128;
        /* Wide blocks of B use each packed block of A while it is still in L2. */
        if (p->n <= 512 || p->m <= 128) return p->k <= 384 ? 384 : 256;
    }
    /* The narrower B is, the deeper a block of it fits in L2. A buffered C is copied for each. */
    if (p->n <= 32) return 4 * kc;
    if (p->n <= 64 || (p->n <= 128 && !fm_has_dense_rows(&p->c, p->n))) return 2 * kc;
    return p->n <= 256 && fm_has_dense_rows(&p->c, p->n) ? kc : tuning->kc;
}

/* A small C gives threads too little to share, unless k is cut too. */
static int64_t chunks_of_k(fm_tile_form form, const fm_product *p) {
    int64_t chunks = 1;
    if (fm_is_row_form(form)) {
        const int64_t row = p->n * fm_size_of(p->c.type);
        const double bytes = (double)row * (double)p->k;
        if (fm_runs_along_k(form) ? p->n >= 64 : row > SHARED_ROW_BYTES) return 1;
        while (chunks < MOST_CHUNKS && bytes > (double)(chunks * chunks * FM_CHUNKED_ROW_BYTES) &&
               p->k >= 2 * chunks * 48)
            chunks *= 2;
        return chunks;
    }
    if (p->m > 16384 || p->n > 16384 || p->m * p->n > 16384) return 1;
    const int64_t least = fm_max(2 * fm_max(p->m, p->n), (1 << 16) / (p->m + p->n));
    while (chunks < MOST_CHUNKS && p->k >= 2 * chunks * fm_max(least, 768))
        chunks *= 2;
    return chunks;
}

void fm_choose_summation(const fm_call *call, fm_summation *s) {
    const fm_kernel *kernel = call->kernel;
    const fm_product *given = &call->product;
    const fm_method method = call->is_gemv ? (fm_method){fm_row_form(kernel, given), false, 0}
                                           : fm_choose_method(kernel, given, call->half);
    *s = (fm_summation){method, call->kc ? call->kc : kernel->tuning->kc, 1, given->k};
    if (call->kc || given->b.panel || fm_is_quantized(given->b.type) || !fm_takes_strides(kernel)) {
        const int64_t granule = fm_max(kernel->family->k_granule, fm_block_length(given->b.type));
        /* Where A is held, the deepest block of k sets how many of its rows fit in L2. */
        const bool is_free = !call->kc && !kernel->tuning->has_fixed_blocks;
        if (is_free && kernel->tuning->holds_a) s->kc = fm_even_blocks(given->k, s->kc);
        s->kc = fm_align(s->kc, granule);
        return;
    }
    s->kc = fm_max(given->k, 1);
    if (!given->k || (!fm_is_row_form(method.form) && fm_is_small(given))) return;
    const fm_product p = method.is_swapped ? fm_swapped(given) : *given;
    const int64_t chunks = chunks_of_k(method.form, &p);
    if (chunks > 1) {
        s->chunk_k = fm_align(fm_ceil_div(p.k, chunks), 16);
        s->k_chunks = fm_ceil_div(p.k, s->chunk_k);
    }
    s->kc = fm_even_blocks(s->chunk_k, deepest_block(kernel, method.form, &p));
}
