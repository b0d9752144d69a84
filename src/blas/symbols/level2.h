/* The symbols of level 2 for one type; see naming.h. */
#include "blas/level2.h"
#include "blas/symbols/naming.h"

FULMEN_API void CBLAS(gemv)(int layout, int trans, INT m, INT n, SCALAR alpha, const ELEMENT *a,
                            INT lda, const ELEMENT *x, INT incx, SCALAR beta, ELEMENT *y,
                            INT incy) {
    fm_blas_gemv(THIS, layout, trans, m, n, GIVEN(alpha), MATRIX(a, lda), VECTOR(x, incx),
                 GIVEN(beta), VECTOR(y, incy));
}

FULMEN_API void FORTRAN(gemv)(const char *trans, const INT *m, const INT *n, const ELEMENT *alpha,
                              const ELEMENT *a, const INT *lda, const ELEMENT *x, const INT *incx,
                              const ELEMENT *beta, ELEMENT *y, const INT *incy) {
    fm_blas_gemv(THIS, COL_MAJOR, trans_of(trans), *m, *n, AT(alpha), MATRIX(a, *lda),
                 VECTOR(x, *incx), AT(beta), VECTOR(y, *incy));
}

FULMEN_API void CBLAS(gbmv)(int layout, int trans, INT m, INT n, INT kl, INT ku, SCALAR alpha,
                            const ELEMENT *a, INT lda, const ELEMENT *x, INT incx, SCALAR beta,
                            ELEMENT *y, INT incy) {
    fm_blas_gbmv(THIS, layout, trans, m, n, (fm_given_band){kl, ku}, GIVEN(alpha), MATRIX(a, lda),
                 VECTOR(x, incx), GIVEN(beta), VECTOR(y, incy));
}

FULMEN_API void FORTRAN(gbmv)(const char *trans, const INT *m, const INT *n, const INT *kl,
                              const INT *ku, const ELEMENT *alpha, const ELEMENT *a, const INT *lda,
                              const ELEMENT *x, const INT *incx, const ELEMENT *beta, ELEMENT *y,
                              const INT *incy) {
    fm_blas_gbmv(THIS, COL_MAJOR, trans_of(trans), *m, *n, (fm_given_band){*kl, *ku}, AT(alpha),
                 MATRIX(a, *lda), VECTOR(x, *incx), AT(beta), VECTOR(y, *incy));
}

FULMEN_API void CBLAS(REAL_OR_COMPLEX(symv, hemv))(int layout, int uplo, INT n, SCALAR alpha,
                                                   const ELEMENT *a, INT lda, const ELEMENT *x,
                                                   INT incx, SCALAR beta, ELEMENT *y, INT incy) {
    const fm_given_triangle t = {FM_FULL, layout, uplo, n, 0, {a, lda}};
    fm_blas_symv(THIS, &t, GIVEN(alpha), VECTOR(x, incx), GIVEN(beta), VECTOR(y, incy));
}

FULMEN_API void FORTRAN(REAL_OR_COMPLEX(symv, hemv))(const char *uplo, const INT *n,
                                                     const ELEMENT *alpha, const ELEMENT *a,
                                                     const INT *lda, const ELEMENT *x,
                                                     const INT *incx, const ELEMENT *beta,
                                                     ELEMENT *y, const INT *incy) {
    const fm_given_triangle t = {FM_FULL, COL_MAJOR, uplo_of(uplo), *n, 0, {a, *lda}};
    fm_blas_symv(THIS, &t, AT(alpha), VECTOR(x, *incx), AT(beta), VECTOR(y, *incy));
}

FULMEN_API void CBLAS(REAL_OR_COMPLEX(sbmv, hbmv))(int layout, int uplo, INT n, INT k, SCALAR alpha,
                                                   const ELEMENT *a, INT lda, const ELEMENT *x,
                                                   INT incx, SCALAR beta, ELEMENT *y, INT incy) {
    const fm_given_triangle t = {FM_BANDED, layout, uplo, n, k, {a, lda}};
    fm_blas_symv(THIS, &t, GIVEN(alpha), VECTOR(x, incx), GIVEN(beta), VECTOR(y, incy));
}

FULMEN_API void FORTRAN(REAL_OR_COMPLEX(sbmv, hbmv))(const char *uplo, const INT *n, const INT *k,
                                                     const ELEMENT *alpha, const ELEMENT *a,
                                                     const INT *lda, const ELEMENT *x,
                                                     const INT *incx, const ELEMENT *beta,
                                                     ELEMENT *y, const INT *incy) {
    const fm_given_triangle t = {FM_BANDED, COL_MAJOR, uplo_of(uplo), *n, *k, {a, *lda}};
    fm_blas_symv(THIS, &t, AT(alpha), VECTOR(x, *incx), AT(beta), VECTOR(y, *incy));
}

FULMEN_API void CBLAS(REAL_OR_COMPLEX(spmv, hpmv))(int layout, int uplo, INT n, SCALAR alpha,
                                                   const ELEMENT *a, const ELEMENT *x, INT incx,
                                                   SCALAR beta, ELEMENT *y, INT incy) {
    const fm_given_triangle t = {FM_PACKED, layout, uplo, n, 0, {a, 0}};
    fm_blas_symv(THIS, &t, GIVEN(alpha), VECTOR(x, incx), GIVEN(beta), VECTOR(y, incy));
}

FULMEN_API void FORTRAN(REAL_OR_COMPLEX(spmv,
                                        hpmv))(const char *uplo, const INT *n, const ELEMENT *alpha,
                                               const ELEMENT *a, const ELEMENT *x, const INT *incx,
                                               const ELEMENT *beta, ELEMENT *y, const INT *incy) {
    const fm_given_triangle t = {FM_PACKED, COL_MAJOR, uplo_of(uplo), *n, 0, {a, 0}};
    fm_blas_symv(THIS, &t, AT(alpha), VECTOR(x, *incx), AT(beta), VECTOR(y, *incy));
}

FULMEN_API void CBLAS(trmv)(int layout, int uplo, int trans, int diag, INT n, const ELEMENT *a,
                            INT lda, ELEMENT *x, INT incx) {
    const fm_given_triangle t = {FM_FULL, layout, uplo, n, 0, {a, lda}};
    fm_blas_trsv(THIS, false, &t, trans, diag, VECTOR(x, incx));
}

FULMEN_API void FORTRAN(trmv)(const char *uplo, const char *trans, const char *diag, const INT *n,
                              const ELEMENT *a, const INT *lda, ELEMENT *x, const INT *incx) {
    const fm_given_triangle t = {FM_FULL, COL_MAJOR, uplo_of(uplo), *n, 0, {a, *lda}};
    fm_blas_trsv(THIS, false, &t, trans_of(trans), diag_of(diag), VECTOR(x, *incx));
}

FULMEN_API void CBLAS(tbmv)(int layout, int uplo, int trans, int diag, INT n, INT k,
                            const ELEMENT *a, INT lda, ELEMENT *x, INT incx) {
    const fm_given_triangle t = {FM_BANDED, layout, uplo, n, k, {a, lda}};
    fm_blas_trsv(THIS, false, &t, trans, diag, VECTOR(x, incx));
}

FULMEN_API void FORTRAN(tbmv)(const char *uplo, const char *trans, const char *diag, const INT *n,
                              const INT *k, const ELEMENT *a, const INT *lda, ELEMENT *x,
                              const INT *incx) {
    const fm_given_triangle t = {FM_BANDED, COL_MAJOR, uplo_of(uplo), *n, *k, {a, *lda}};
    fm_blas_trsv(THIS, false, &t, trans_of(trans), diag_of(diag), VECTOR(x, *incx));
}

FULMEN_API void CBLAS(tpmv)(int layout, int uplo, int trans, int diag, INT n, const ELEMENT *a,
                            ELEMENT *x, INT incx) {
    const fm_given_triangle t = {FM_PACKED, layout, uplo, n, 0, {a, 0}};
    fm_blas_trsv(THIS, false, &t, trans, diag, VECTOR(x, incx));
}

FULMEN_API void FORTRAN(tpmv)(const char *uplo, const char *trans, const char *diag, const INT *n,
                              const ELEMENT *a, ELEMENT *x, const INT *incx) {
    const fm_given_triangle t = {FM_PACKED, COL_MAJOR, uplo_of(uplo), *n, 0, {a, 0}};
    fm_blas_trsv(THIS, false, &t, trans_of(trans), diag_of(diag), VECTOR(x, *incx));
}

FULMEN_API void CBLAS(trsv)(int layout, int uplo, int trans, int diag, INT n, const ELEMENT *a,
                            INT lda, ELEMENT *x, INT incx) {
    const fm_given_triangle t = {FM_FULL, layout, uplo, n, 0, {a, lda}};
    fm_blas_trsv(THIS, true, &t, trans, diag, VECTOR(x, incx));
}

FULMEN_API void FORTRAN(trsv)(const char *uplo, const char *trans, const char *diag, const INT *n,
                              const ELEMENT *a, const INT *lda, ELEMENT *x, const INT *incx) {
    const fm_given_triangle t = {FM_FULL, COL_MAJOR, uplo_of(uplo), *n, 0, {a, *lda}};
    fm_blas_trsv(THIS, true, &t, trans_of(trans), diag_of(diag), VECTOR(x, *incx));
}

FULMEN_API void CBLAS(tbsv)(int layout, int uplo, int trans, int diag, INT n, INT k,
                            const ELEMENT *a, INT lda, ELEMENT *x, INT incx) {
    const fm_given_triangle t = {FM_BANDED, layout, uplo, n, k, {a, lda}};
    fm_blas_trsv(THIS, true, &t, trans, diag, VECTOR(x, incx));
}

FULMEN_API void FORTRAN(tbsv)(const char *uplo, const char *trans, const char *diag, const INT *n,
                              const INT *k, const ELEMENT *a, const INT *lda, ELEMENT *x,
                              const INT *incx) {
    const fm_given_triangle t = {FM_BANDED, COL_MAJOR, uplo_of(uplo), *n, *k, {a, *lda}};
    fm_blas_trsv(THIS, true, &t, trans_of(trans), diag_of(diag), VECTOR(x, *incx));
}

FULMEN_API void CBLAS(tpsv)(int layout, int uplo, int trans, int diag, INT n, const ELEMENT *a,
                            ELEMENT *x, INT incx) {
    const fm_given_triangle t = {FM_PACKED, layout, uplo, n, 0, {a, 0}};
    fm_blas_trsv(THIS, true, &t, trans, diag, VECTOR(x, incx));
}

FULMEN_API void FORTRAN(tpsv)(const char *uplo, const char *trans, const char *diag, const INT *n,
                              const ELEMENT *a, ELEMENT *x, const INT *incx) {
    const fm_given_triangle t = {FM_PACKED, COL_MAJOR, uplo_of(uplo), *n, 0, {a, 0}};
    fm_blas_trsv(THIS, true, &t, trans_of(trans), diag_of(diag), VECTOR(x, *incx));
}

FULMEN_API void CBLAS(REAL_OR_COMPLEX(ger, geru))(int layout, INT m, INT n, SCALAR alpha,
                                                  const ELEMENT *x, INT incx, const ELEMENT *y,
                                                  INT incy, ELEMENT *a, INT lda) {
    fm_blas_ger(THIS, false, layout, m, n, GIVEN(alpha), VECTOR(x, incx), VECTOR(y, incy),
                MATRIX(a, lda));
}

FULMEN_API void FORTRAN(REAL_OR_COMPLEX(ger, geru))(const INT *m, const INT *n,
                                                    const ELEMENT *alpha, const ELEMENT *x,
                                                    const INT *incx, const ELEMENT *y,
                                                    const INT *incy, ELEMENT *a, const INT *lda) {
    fm_blas_ger(THIS, false, COL_MAJOR, *m, *n, AT(alpha), VECTOR(x, *incx), VECTOR(y, *incy),
                MATRIX(a, *lda));
}

#if IS_COMPLEX
FULMEN_API void CBLAS(gerc)(int layout, INT m, INT n, SCALAR alpha, const ELEMENT *x, INT incx,
                            const ELEMENT *y, INT incy, ELEMENT *a, INT lda) {
    fm_blas_ger(THIS, true, layout, m, n, GIVEN(alpha), VECTOR(x, incx), VECTOR(y, incy),
                MATRIX(a, lda));
}

FULMEN_API void FORTRAN(gerc)(const INT *m, const INT *n, const ELEMENT *alpha, const ELEMENT *x,
                              const INT *incx, const ELEMENT *y, const INT *incy, ELEMENT *a,
                              const INT *lda) {
    fm_blas_ger(THIS, true, COL_MAJOR, *m, *n, AT(alpha), VECTOR(x, *incx), VECTOR(y, *incy),
                MATRIX(a, *lda));
}
#endif

FULMEN_API void CBLAS(REAL_OR_COMPLEX(syr, her))(int layout, int uplo, INT n, REAL alpha,
                                                 const ELEMENT *x, INT incx, ELEMENT *a, INT lda) {
    const fm_given_triangle t = {FM_FULL, layout, uplo, n, 0, {a, lda}};
    fm_blas_syr2(THIS, &t, real(alpha), VECTOR(x, incx), NULL);
}

FULMEN_API void FORTRAN(REAL_OR_COMPLEX(syr, her))(const char *uplo, const INT *n,
                                                   const REAL *alpha, const ELEMENT *x,
                                                   const INT *incx, ELEMENT *a, const INT *lda) {
    const fm_given_triangle t = {FM_FULL, COL_MAJOR, uplo_of(uplo), *n, 0, {a, *lda}};
    fm_blas_syr2(THIS, &t, real(*alpha), VECTOR(x, *incx), NULL);
}

FULMEN_API void CBLAS(REAL_OR_COMPLEX(syr2, her2))(int layout, int uplo, INT n, SCALAR alpha,
                                                   const ELEMENT *x, INT incx, const ELEMENT *y,
                                                   INT incy, ELEMENT *a, INT lda) {
    const fm_given_triangle t = {FM_FULL, layout, uplo, n, 0, {a, lda}};
    fm_blas_syr2(THIS, &t, GIVEN(alpha), VECTOR(x, incx), &VECTOR(y, incy));
}

FULMEN_API void FORTRAN(REAL_OR_COMPLEX(syr2, her2))(const char *uplo, const INT *n,
                                                     const ELEMENT *alpha, const ELEMENT *x,
                                                     const INT *incx, const ELEMENT *y,
                                                     const INT *incy, ELEMENT *a, const INT *lda) {
    const fm_given_triangle t = {FM_FULL, COL_MAJOR, uplo_of(uplo), *n, 0, {a, *lda}};
    fm_blas_syr2(THIS, &t, AT(alpha), VECTOR(x, *incx), &VECTOR(y, *incy));
}

FULMEN_API void CBLAS(REAL_OR_COMPLEX(spr, hpr))(int layout, int uplo, INT n, REAL alpha,
                                                 const ELEMENT *x, INT incx, ELEMENT *a) {
    const fm_given_triangle t = {FM_PACKED, layout, uplo, n, 0, {a, 0}};
    fm_blas_syr2(THIS, &t, real(alpha), VECTOR(x, incx), NULL);
}

FULMEN_API void FORTRAN(REAL_OR_COMPLEX(spr, hpr))(const char *uplo, const INT *n,
                                                   const REAL *alpha, const ELEMENT *x,
                                                   const INT *incx, ELEMENT *a) {
    const fm_given_triangle t = {FM_PACKED, COL_MAJOR, uplo_of(uplo), *n, 0, {a, 0}};
    fm_blas_syr2(THIS, &t, real(*alpha), VECTOR(x, *incx), NULL);
}

FULMEN_API void CBLAS(REAL_OR_COMPLEX(spr2, hpr2))(int layout, int uplo, INT n, SCALAR alpha,
                                                   const ELEMENT *x, INT incx, const ELEMENT *y,
                                                   INT incy, ELEMENT *a) {
    const fm_given_triangle t = {FM_PACKED, layout, uplo, n, 0, {a, 0}};
    fm_blas_syr2(THIS, &t, GIVEN(alpha), VECTOR(x, incx), &VECTOR(y, incy));
}

FULMEN_API void FORTRAN(REAL_OR_COMPLEX(spr2, hpr2))(const char *uplo, const INT *n,
                                                     const ELEMENT *alpha, const ELEMENT *x,
                                                     const INT *incx, const ELEMENT *y,
                                                     const INT *incy, ELEMENT *a) {
    const fm_given_triangle t = {FM_PACKED, COL_MAJOR, uplo_of(uplo), *n, 0, {a, 0}};
    fm_blas_syr2(THIS, &t, AT(alpha), VECTOR(x, *incx), &VECTOR(y, *incy));
}
