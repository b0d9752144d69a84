/* The short way from a BLAS call to a tiny tile. Whatever it declines, valid or not, takes the
 * long way. */
#ifndef FM_BLAS_SYMBOLS_TINY_H
#define FM_BLAS_SYMBOLS_TINY_H

#include "blas/symbols/naming.h"
#include "kernel/tiny.h"

/* The arguments that arrive on the stack. Unless they are volatile, compilers load them all on
 * entry and save registers to hold them, which takes longer than a 4×4 product does. */
typedef struct stacked {
    const void *volatile *a, *volatile *b;
    void *volatile *c;
    const volatile INT *lda, *ldb, *ldc;
} stacked;

FM_INLINE bool try_row_major(fulmen_type type, bool turns_a, bool turns_b, int m, int n, int k,
                             stacked x, double beta) {
    const INT lda = *x.lda;
    if (FM_UNLIKELY(lda < (turns_a ? m : k))) return false;
    const INT ldb = *x.ldb;
    if (FM_UNLIKELY(ldb < (turns_b ? k : n))) return false;
    const INT ldc = *x.ldc;
    if (FM_UNLIKELY(ldc < n || (lda | ldb | ldc) >= FM_TINY_STRIDE)) return false;
    fm_tiny_fn *tile = fm_tiny_entry(type, turns_b, m, n);
    if (FM_UNLIKELY(!tile)) return false;
    tile(*x.a, *x.b, *x.c,
         turns_a ? fm_strides_of(1, (int)lda, type) : fm_strides_of((int)lda, 1, type),
         fm_strides_of((int)ldb, (int)ldc, type), fm_sides_of(m, n, k), beta);
    return true;
}

FM_INLINE bool try_either_b(fulmen_type type, bool turns_a, int trans_b, int m, int n, int k,
                            stacked x, double beta) {
    if (FM_LIKELY(trans_b == NO_TRANS))
        return try_row_major(type, turns_a, false, m, n, k, x, beta);
    return trans_b == TRANS && try_row_major(type, turns_a, true, m, n, k, x, beta);
}

FM_INLINE bool try_either_a(fulmen_type type, int trans_a, int trans_b, int m, int n, int k,
                            stacked x, double beta) {
    if (FM_LIKELY(trans_a == NO_TRANS)) return try_either_b(type, false, trans_b, m, n, k, x, beta);
    return trans_a == TRANS && try_either_b(type, true, trans_b, m, n, k, x, beta);
}

/* For alpha = 1. Returns whether it ran the call. */
FM_INLINE bool try_tiny(fulmen_type type, int layout, int trans_a, int trans_b, INT rows, INT cols,
                        INT depth, stacked x, double beta) {
    if (FM_UNLIKELY((((UNSIGNED)rows - 1) | ((UNSIGNED)cols - 1) | ((UNSIGNED)depth - 1)) >=
                    FM_TINY_SIDE))
        return false;
    const int m = (int)rows, n = (int)cols, k = (int)depth;
    if (FM_LIKELY(layout == ROW_MAJOR))
        return try_either_a(type, trans_a, trans_b, m, n, k, x, beta);
    const stacked swapped = {x.b, x.a, x.c, x.ldb, x.lda, x.ldc};
    return layout == COL_MAJOR && try_either_a(type, trans_b, trans_a, n, m, k, swapped, beta);
}

#endif
