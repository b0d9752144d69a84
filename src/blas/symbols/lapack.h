/* The symbols of LU and Cholesky for one type; see naming.h. */
#include "blas/lapack.h"
#include "blas/symbols/naming.h"

#define PIVOTS(data) ((fm_pivots){(void *)(data), sizeof(INT) == sizeof(int64_t)})

FULMEN_API void FORTRAN(getrf)(const INT *m, const INT *n, ELEMENT *a, const INT *lda, INT *pivots,
                               INT *info) {
    *info = (INT)fm_lapack_getrf(THIS, *m, *n, MATRIX(a, *lda), PIVOTS(pivots));
}

FULMEN_API void FORTRAN(getrs)(const char *trans, const INT *n, const INT *rhs, const ELEMENT *a,
                               const INT *lda, const INT *pivots, ELEMENT *b, const INT *ldb,
                               INT *info) {
    *info = (INT)fm_lapack_getrs(THIS, trans_of(trans), *n, *rhs, MATRIX(a, *lda), PIVOTS(pivots),
                                 MATRIX(b, *ldb));
}

FULMEN_API void FORTRAN(gesv)(const INT *n, const INT *rhs, ELEMENT *a, const INT *lda, INT *pivots,
                              ELEMENT *b, const INT *ldb, INT *info) {
    *info = (INT)fm_lapack_gesv(THIS, *n, *rhs, MATRIX(a, *lda), PIVOTS(pivots), MATRIX(b, *ldb));
}

FULMEN_API void FORTRAN(potrf)(const char *uplo, const INT *n, ELEMENT *a, const INT *lda,
                               INT *info) {
    *info = (INT)fm_lapack_potrf(THIS, uplo_of(uplo), *n, MATRIX(a, *lda));
}

FULMEN_API void FORTRAN(potrs)(const char *uplo, const INT *n, const INT *rhs, const ELEMENT *a,
                               const INT *lda, ELEMENT *b, const INT *ldb, INT *info) {
    *info =
        (INT)fm_lapack_posv(THIS, false, uplo_of(uplo), *n, *rhs, MATRIX(a, *lda), MATRIX(b, *ldb));
}

FULMEN_API void FORTRAN(posv)(const char *uplo, const INT *n, const INT *rhs, ELEMENT *a,
                              const INT *lda, ELEMENT *b, const INT *ldb, INT *info) {
    *info =
        (INT)fm_lapack_posv(THIS, true, uplo_of(uplo), *n, *rhs, MATRIX(a, *lda), MATRIX(b, *ldb));
}
