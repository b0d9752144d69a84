/* The symbols of gemm and its batches for one type; see naming.h. */
#include "blas/level3.h"
#include "blas/symbols/naming.h"

#if IS_COMPLEX

FULMEN_API void CBLAS(gemm)(int layout, int trans_a, int trans_b, INT m, INT n, INT k, SCALAR alpha,
                            const void *a, INT lda, const void *b, INT ldb, SCALAR beta, void *c,
                            INT ldc) {
    const fm_given_product x = {layout,       trans_a,  trans_b,  m,           n,       k,
                                GIVEN(alpha), {a, lda}, {b, ldb}, GIVEN(beta), {c, ldc}};
    fm_blas_gemm(THIS, &x);
}

#else

#include "blas/symbols/tiny.h"

#define TEXT(symbol) #symbol
#define TEXT_OF(symbol) TEXT(symbol)

/* It has the arguments of its caller, which can therefore jump to it. */
FM_NOINLINE static void long_way(int layout, int trans_a, int trans_b, INT m, INT n, INT k,
                                 REAL alpha, const void *a, INT lda, const void *b, INT ldb,
                                 REAL beta, void *c, INT ldc) {
    const fm_given_product x = {layout,      trans_a,  trans_b,  m,          n,       k,
                                real(alpha), {a, lda}, {b, ldb}, real(beta), {c, ldc}};
    fm_blas_gemm((fm_routine){TEXT_OF(CBLAS(gemm)), TYPE}, &x);
}

FULMEN_API void CBLAS(gemm)(int layout, int trans_a, int trans_b, INT m, INT n, INT k, REAL alpha,
                            const void *volatile a, volatile INT lda, const void *volatile b,
                            volatile INT ldb, REAL beta, void *volatile c, volatile INT ldc) {
    const stacked x = {&a, &b, &c, &lda, &ldb, &ldc};
    if (alpha != 1 || !try_tiny(TYPE, layout, trans_a, trans_b, m, n, k, x, beta))
        long_way(layout, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

#endif

FULMEN_API void FORTRAN(gemm)(const char *letter_a, const char *letter_b, const INT *m,
                              const INT *n, const INT *k, const ELEMENT *alpha, const ELEMENT *a,
                              const INT *lda, const ELEMENT *b, const INT *ldb, const ELEMENT *beta,
                              ELEMENT *c, const INT *ldc) {
    const int trans_a = trans_of(letter_a), trans_b = trans_of(letter_b);
#if !IS_COMPLEX
    const stacked rest = {&(const void *){a}, &(const void *){b}, &(void *){c}, lda, ldb, ldc};
    if (*alpha == 1 && try_tiny(TYPE, COL_MAJOR, trans_a, trans_b, *m, *n, *k, rest, *beta)) return;
#endif
    const fm_given_product x = {COL_MAJOR, trans_a,   trans_b,   *m,       *n,       *k,
                                AT(alpha), {a, *lda}, {b, *ldb}, AT(beta), {c, *ldc}};
    fm_blas_gemm(THIS, &x);
}

FULMEN_API void CBLAS(gemm_batch_strided)(int layout, int trans_a, int trans_b, INT m, INT n, INT k,
                                          SCALAR alpha, const ELEMENT *a, INT lda, INT stride_a,
                                          const ELEMENT *b, INT ldb, INT stride_b, SCALAR beta,
                                          ELEMENT *c, INT ldc, INT stride_c, INT count) {
    const fm_given_product x = {layout,       trans_a,  trans_b,  m,           n,       k,
                                GIVEN(alpha), {a, lda}, {b, ldb}, GIVEN(beta), {c, ldc}};
    fm_blas_gemm_batch_strided(THIS, &x, (fm_given_strides){stride_a, stride_b, stride_c, count});
}

/* Each has one entry for each group. */
typedef struct group_arrays {
    int layout;
    const int *trans_a, *trans_b;
    const INT *m, *n, *k, *lda, *ldb, *ldc, *sizes;
    const char *alpha, *beta;
} group_arrays;

static fm_given_group read_group(const void *arrays, int64_t i) {
    const group_arrays *g = arrays;
    const ptrdiff_t at = i * fm_size_of(TYPE);
    const fm_given_product x = {g->layout,         g->trans_a[i],     g->trans_b[i],
                                g->m[i],           g->n[i],           g->k[i],
                                AT(g->alpha + at), {NULL, g->lda[i]}, {NULL, g->ldb[i]},
                                AT(g->beta + at),  {NULL, g->ldc[i]}};
    return (fm_given_group){x, g->sizes[i]};
}

FULMEN_API void CBLAS(gemm_batch)(int layout, const int *trans_a, const int *trans_b, const INT *m,
                                  const INT *n, const INT *k, const void *alpha,
                                  const void *const *a, const INT *lda, const void *const *b,
                                  const INT *ldb, const void *beta, void *const *c, const INT *ldc,
                                  INT groups, const INT *sizes) {
    const group_arrays arrays = {layout, trans_a, trans_b, m,     n,     k,
                                 lda,    ldb,     ldc,     sizes, alpha, beta};
    fm_blas_gemm_batch(THIS, layout, groups, read_group, &arrays, a, b, c);
}
