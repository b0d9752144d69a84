/* The symbols of level 3, apart from gemm, for one type; see naming.h. */
#include "blas/level3.h"
#include "blas/symbols/naming.h"

FULMEN_API void CBLAS(gemmt)(int layout, int uplo, int trans_a, int trans_b, INT n, INT k,
                             SCALAR alpha, const ELEMENT *a, INT lda, const ELEMENT *b, INT ldb,
                             SCALAR beta, ELEMENT *c, INT ldc) {
    const fm_given_product x = {layout,       trans_a,  trans_b,  n,           n,       k,
                                GIVEN(alpha), {a, lda}, {b, ldb}, GIVEN(beta), {c, ldc}};
    fm_blas_gemmt(THIS, uplo, &x);
}

FULMEN_API void FORTRAN(gemmt)(const char *uplo, const char *trans_a, const char *trans_b,
                               const INT *n, const INT *k, const ELEMENT *alpha, const ELEMENT *a,
                               const INT *lda, const ELEMENT *b, const INT *ldb,
                               const ELEMENT *beta, ELEMENT *c, const INT *ldc) {
    const fm_given_product x = {
        COL_MAJOR, trans_of(trans_a), trans_of(trans_b), *n,       *n,       *k,
        AT(alpha), {a, *lda},         {b, *ldb},         AT(beta), {c, *ldc}};
    fm_blas_gemmt(THIS, uplo_of(uplo), &x);
}

FULMEN_API void CBLAS(symm)(int layout, int side, int uplo, INT m, INT n, SCALAR alpha,
                            const ELEMENT *a, INT lda, const ELEMENT *b, INT ldb, SCALAR beta,
                            ELEMENT *c, INT ldc) {
    const fm_given_product x = {layout,       0,        0,        m,           n,       0,
                                GIVEN(alpha), {a, lda}, {b, ldb}, GIVEN(beta), {c, ldc}};
    fm_blas_symm(THIS, false, side, uplo, &x);
}

FULMEN_API void FORTRAN(symm)(const char *side, const char *uplo, const INT *m, const INT *n,
                              const ELEMENT *alpha, const ELEMENT *a, const INT *lda,
                              const ELEMENT *b, const INT *ldb, const ELEMENT *beta, ELEMENT *c,
                              const INT *ldc) {
    const fm_given_product x = {COL_MAJOR, 0,         0,         *m,       *n,       0,
                                AT(alpha), {a, *lda}, {b, *ldb}, AT(beta), {c, *ldc}};
    fm_blas_symm(THIS, false, side_of(side), uplo_of(uplo), &x);
}

FULMEN_API void CBLAS(syrk)(int layout, int uplo, int trans, INT n, INT k, SCALAR alpha,
                            const ELEMENT *a, INT lda, SCALAR beta, ELEMENT *c, INT ldc) {
    const fm_given_product x = {layout,       trans,    0,   0,           n,       k,
                                GIVEN(alpha), {a, lda}, {0}, GIVEN(beta), {c, ldc}};
    fm_blas_syrk(THIS, false, 1, uplo, &x);
}

FULMEN_API void FORTRAN(syrk)(const char *uplo, const char *trans, const INT *n, const INT *k,
                              const ELEMENT *alpha, const ELEMENT *a, const INT *lda,
                              const ELEMENT *beta, ELEMENT *c, const INT *ldc) {
    const fm_given_product x = {COL_MAJOR, trans_of(trans), 0,   0,        *n,       *k,
                                AT(alpha), {a, *lda},       {0}, AT(beta), {c, *ldc}};
    fm_blas_syrk(THIS, false, 1, uplo_of(uplo), &x);
}

FULMEN_API void CBLAS(syr2k)(int layout, int uplo, int trans, INT n, INT k, SCALAR alpha,
                             const ELEMENT *a, INT lda, const ELEMENT *b, INT ldb, SCALAR beta,
                             ELEMENT *c, INT ldc) {
    const fm_given_product x = {layout,       trans,    0,        0,           n,       k,
                                GIVEN(alpha), {a, lda}, {b, ldb}, GIVEN(beta), {c, ldc}};
    fm_blas_syrk(THIS, false, 2, uplo, &x);
}

FULMEN_API void FORTRAN(syr2k)(const char *uplo, const char *trans, const INT *n, const INT *k,
                               const ELEMENT *alpha, const ELEMENT *a, const INT *lda,
                               const ELEMENT *b, const INT *ldb, const ELEMENT *beta, ELEMENT *c,
                               const INT *ldc) {
    const fm_given_product x = {COL_MAJOR, trans_of(trans), 0,         0,        *n,       *k,
                                AT(alpha), {a, *lda},       {b, *ldb}, AT(beta), {c, *ldc}};
    fm_blas_syrk(THIS, false, 2, uplo_of(uplo), &x);
}

FULMEN_API void CBLAS(trmm)(int layout, int side, int uplo, int trans, int diag, INT m, INT n,
                            SCALAR alpha, const ELEMENT *a, INT lda, ELEMENT *b, INT ldb) {
    const fm_given_product x = {layout, trans, 0, m, n, 0, GIVEN(alpha), {a, lda}, .b = {b, ldb}};
    fm_blas_trsm(THIS, false, side, uplo, diag, &x);
}

FULMEN_API void FORTRAN(trmm)(const char *side, const char *uplo, const char *trans,
                              const char *diag, const INT *m, const INT *n, const ELEMENT *alpha,
                              const ELEMENT *a, const INT *lda, ELEMENT *b, const INT *ldb) {
    const fm_given_product x = {COL_MAJOR, trans_of(trans), 0, *m, *n, 0, AT(alpha),
                                {a, *lda}, .b = {b, *ldb}};
    fm_blas_trsm(THIS, false, side_of(side), uplo_of(uplo), diag_of(diag), &x);
}

FULMEN_API void CBLAS(trsm)(int layout, int side, int uplo, int trans, int diag, INT m, INT n,
                            SCALAR alpha, const ELEMENT *a, INT lda, ELEMENT *b, INT ldb) {
    const fm_given_product x = {layout, trans, 0, m, n, 0, GIVEN(alpha), {a, lda}, .b = {b, ldb}};
    fm_blas_trsm(THIS, true, side, uplo, diag, &x);
}

FULMEN_API void FORTRAN(trsm)(const char *side, const char *uplo, const char *trans,
                              const char *diag, const INT *m, const INT *n, const ELEMENT *alpha,
                              const ELEMENT *a, const INT *lda, ELEMENT *b, const INT *ldb) {
    const fm_given_product x = {COL_MAJOR, trans_of(trans), 0, *m, *n, 0, AT(alpha),
                                {a, *lda}, .b = {b, *ldb}};
    fm_blas_trsm(THIS, true, side_of(side), uplo_of(uplo), diag_of(diag), &x);
}

#if IS_COMPLEX

FULMEN_API void CBLAS(hemm)(int layout, int side, int uplo, INT m, INT n, SCALAR alpha,
                            const ELEMENT *a, INT lda, const ELEMENT *b, INT ldb, SCALAR beta,
                            ELEMENT *c, INT ldc) {
    const fm_given_product x = {layout,       0,        0,        m,           n,       0,
                                GIVEN(alpha), {a, lda}, {b, ldb}, GIVEN(beta), {c, ldc}};
    fm_blas_symm(THIS, true, side, uplo, &x);
}

FULMEN_API void FORTRAN(hemm)(const char *side, const char *uplo, const INT *m, const INT *n,
                              const ELEMENT *alpha, const ELEMENT *a, const INT *lda,
                              const ELEMENT *b, const INT *ldb, const ELEMENT *beta, ELEMENT *c,
                              const INT *ldc) {
    const fm_given_product x = {COL_MAJOR, 0,         0,         *m,       *n,       0,
                                AT(alpha), {a, *lda}, {b, *ldb}, AT(beta), {c, *ldc}};
    fm_blas_symm(THIS, true, side_of(side), uplo_of(uplo), &x);
}

FULMEN_API void CBLAS(herk)(int layout, int uplo, int trans, INT n, INT k, REAL alpha,
                            const ELEMENT *a, INT lda, REAL beta, ELEMENT *c, INT ldc) {
    const fm_given_product x = {layout,      trans,    0,   0,          n,       k,
                                real(alpha), {a, lda}, {0}, real(beta), {c, ldc}};
    fm_blas_syrk(THIS, true, 1, uplo, &x);
}

FULMEN_API void FORTRAN(herk)(const char *uplo, const char *trans, const INT *n, const INT *k,
                              const REAL *alpha, const ELEMENT *a, const INT *lda, const REAL *beta,
                              ELEMENT *c, const INT *ldc) {
    const fm_given_product x = {COL_MAJOR,    trans_of(trans), 0,   0,           *n,       *k,
                                real(*alpha), {a, *lda},       {0}, real(*beta), {c, *ldc}};
    fm_blas_syrk(THIS, true, 1, uplo_of(uplo), &x);
}

FULMEN_API void CBLAS(her2k)(int layout, int uplo, int trans, INT n, INT k, SCALAR alpha,
                             const ELEMENT *a, INT lda, const ELEMENT *b, INT ldb, REAL beta,
                             ELEMENT *c, INT ldc) {
    const fm_given_product x = {layout,       trans,    0,        0,          n,       k,
                                GIVEN(alpha), {a, lda}, {b, ldb}, real(beta), {c, ldc}};
    fm_blas_syrk(THIS, true, 2, uplo, &x);
}

FULMEN_API void FORTRAN(her2k)(const char *uplo, const char *trans, const INT *n, const INT *k,
                               const ELEMENT *alpha, const ELEMENT *a, const INT *lda,
                               const ELEMENT *b, const INT *ldb, const REAL *beta, ELEMENT *c,
                               const INT *ldc) {
    const fm_given_product x = {COL_MAJOR, trans_of(trans), 0,         0,           *n,       *k,
                                AT(alpha), {a, *lda},       {b, *ldb}, real(*beta), {c, *ldc}};
    fm_blas_syrk(THIS, true, 2, uplo_of(uplo), &x);
}

#endif
