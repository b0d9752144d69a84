#include "api/quick.h"

#include "api/check.h"
#include "api/settings.h"
#include "gemm/direct.h"
#include "gemm/packed.h"

FM_INLINE uint64_t span_of(const fulmen_matrix *x, fulmen_type type) {
    int64_t last = (x->rows - 1) * x->row_stride + (x->cols - 1) * x->col_stride;
    return (uint64_t)((last + 1) * fm_size_of(type));
}

FM_INLINE bool is_plain(const fulmen_matrix *x, fulmen_type type) {
    return x->type == type && x->data &&
           !((uintptr_t)x->data & (uintptr_t)(fm_size_of(type) - 1)) &&
           (uint64_t)(x->row_stride | x->col_stride) < FM_TINY_STRIDE;
}

FM_INLINE bool is_plain_input(const fulmen_matrix *x, const fulmen_matrix *c, fulmen_type type) {
    return is_plain(x, type) && fm_are_apart(x->data, span_of(x, type), c->data, span_of(c, type));
}

FM_INLINE bool has_rows_apart(const fulmen_matrix *c) {
    return c->col_stride == 1 && c->row_stride >= c->cols;
}

/* C has dense rows. */
FM_INLINE bool try_tiny(const fulmen_matrix *a, const fulmen_matrix *b, double beta,
                        const fulmen_matrix *c, fulmen_type type) {
    const bool turns_b = b->col_stride != 1;
    fm_tiny_fn *tile = fm_tiny_entry(type, turns_b, c->rows, c->cols);
    if (!tile || (turns_b && b->row_stride != 1)) return false;
    tile(a->data, b->data, c->data, fm_strides_of(a->row_stride, a->col_stride, type),
         fm_strides_of(turns_b ? b->col_stride : b->row_stride, c->row_stride, type),
         fm_sides_of(c->rows, c->cols, a->cols), beta);
    return true;
}

FM_NOINLINE static bool try_direct(double alpha, const fulmen_matrix *a, const fulmen_matrix *b,
                                   double beta, const fulmen_matrix *c, int threads) {
    const fm_settings *settings = fm_get_settings();
    const fm_product p = {c->rows,          c->cols,          a->cols, fm_operand_of(a),
                          fm_operand_of(b), fm_operand_of(c), alpha,   beta};
    return settings->is_plain && alpha != 0 &&
           fm_try_direct(settings->kernels[c->type], &p, FM_BOTH_HALVES,
                         threads ? threads : settings->threads);
}

FM_INLINE bool is_small(const fulmen_matrix *a, const fulmen_matrix *c) {
    return (((uint64_t)c->rows - 1) | ((uint64_t)c->cols - 1) | ((uint64_t)a->cols - 1)) <
               FM_DIRECT_SIDE &&
           a->rows == c->rows;
}

FM_INLINE bool try_plain_b(double alpha, const fulmen_matrix *a, const fulmen_matrix *b,
                           double beta, const fulmen_matrix *c, int threads, fulmen_type type) {
    if (!is_small(a, c) || b->rows != a->cols || b->cols != c->cols || !is_plain(c, type) ||
        !is_plain_input(a, c, type) || !is_plain_input(b, c, type))
        return false;
    const bool is_tiny = alpha == 1 && fm_is_tiny(c->rows, c->cols, a->cols);
    if (has_rows_apart(c)) {
        if (is_tiny && try_tiny(a, b, beta, c, type)) return true;
    } else {
        const fulmen_matrix ct = fulmen_transpose(*c);
        const fulmen_matrix bt = fulmen_transpose(*b), at = fulmen_transpose(*a);
        if (!has_rows_apart(&ct)) return false;
        if (is_tiny && try_tiny(&bt, &at, beta, &ct, type)) return true;
    }
    return try_direct(alpha, a, b, beta, c, threads);
}

/* One block of k, so the outer tiles sum as a plan would have them. */
FM_INLINE bool try_packed_b(double alpha, const fulmen_matrix *a, const fulmen_packed *b,
                            double beta, const fulmen_matrix *c, int threads, fulmen_type type) {
    const fm_settings *settings = fm_get_settings();
    const int64_t m = c->rows, n = b->n, k = b->k;
    if (!is_small(a, c) || k != a->cols || n != c->cols || k > b->kc ||
        fm_is_quantized(b->panels.type) || b->kernel->unit->type != type || !is_plain(c, type) ||
        !has_rows_apart(c) || !is_plain_input(a, c, type) || alpha == 0 || !settings->is_plain ||
        b->resident)
        return false;
    if (alpha == 1 && fm_is_tiny(m, n, k) && n == b->panels.panel && n > 1 &&
        b->panels.type == type && b->kernel == settings->kernels[type]) {
        const fulmen_matrix panel = fulmen_dense(b->panels.data, type, k, n);
        if (try_tiny(a, &panel, beta, c, type)) return true;
    }
    const fm_product p = {m, n, k, fm_operand_of(a), b->panels, fm_operand_of(c), alpha, beta};
    return fm_try_direct(b->kernel, &p, FM_BOTH_HALVES, threads ? threads : settings->threads);
}

/* Programs that were compiled against an earlier header pass a shorter struct, but none shorter. */
#define FIRST_OPTIONS_SIZE offsetof(fulmen_options, algorithm)

/* Whether the options ask for nothing that only the full way does. It masks the fields that the
 * short ways honour, and requires every other byte to be zero. So an option that is added later
 * takes the full way until it is named here. Stray bytes in the padding only do the same. */
FM_INLINE bool asks_for_nothing_more(const fulmen_options *given) {
    const size_t size = given->size;
    if (size < FIRST_OPTIONS_SIZE || size > sizeof *given || size % sizeof(uint64_t) ||
        (unsigned)given->threads > FULMEN_MAX_THREADS ||
        (unsigned)given->backend > FULMEN_BACKEND_CPU ||
        (unsigned)given->guard > FULMEN_GUARD_OFF ||
        (unsigned)given->precision > FULMEN_PRECISION_INT8 ||
        (size > FIRST_OPTIONS_SIZE && (unsigned)given->algorithm > FULMEN_ALGORITHM_STRASSEN))
        return false;
    static const union {
        fulmen_options fields;
        uint64_t words[sizeof(fulmen_options) / sizeof(uint64_t)];
    } honoured = {{.size = SIZE_MAX,
                   .threads = -1,
                   .packed_b = (const fulmen_packed *)UINTPTR_MAX,
                   .precision = (fulmen_precision)-1,
                   .backend = (fulmen_backend)-1,
                   .guard = (fulmen_guard)-1,
                   .algorithm = (fulmen_algorithm)-1}};
    uint64_t others = 0;
    FM_UNROLL for (size_t i = 0; i < FM_COUNT(honoured.words); i++) {
        uint64_t word = 0;
        if (i * sizeof word < FIRST_OPTIONS_SIZE || i * sizeof word < size)
            memcpy(&word, (const char *)given + i * sizeof word, sizeof word);
        others |= word & ~honoured.words[i];
    }
    return !others;
}

FM_INLINE bool try_as(double alpha, const fulmen_matrix *a, const fulmen_matrix *b, double beta,
                      const fulmen_matrix *c, const fulmen_options *o, fulmen_type type) {
    if (type == FULMEN_F32) alpha = (float)alpha, beta = (float)beta;
    if (!o) return b && try_plain_b(alpha, a, b, beta, c, 0, type);
    if (!asks_for_nothing_more(o)) return false;
    if (o->packed_b) return !b && try_packed_b(alpha, a, o->packed_b, beta, c, o->threads, type);
    return b && try_plain_b(alpha, a, b, beta, c, o->threads, type);
}

bool fm_try_quick(double alpha, const fulmen_matrix *a, const fulmen_matrix *b, double beta,
                  const fulmen_matrix *c, const fulmen_options *options) {
    if (!a || !c) return false;
    if (c->type == FULMEN_F32) return try_as(alpha, a, b, beta, c, options, FULMEN_F32);
    return try_as(alpha, a, b, beta, c, options, FULMEN_F64);
}
