/* BLAS's arguments and their rules. A Fortran call is checked and run as the column-major CBLAS
 * call with the same meaning. */
#ifndef FM_BLAS_ARGUMENTS_H
#define FM_BLAS_ARGUMENTS_H

#include "kernel/product.h"

enum { ROW_MAJOR = 101, COL_MAJOR = 102, NO_TRANS = 111, TRANS = 112, CONJ_TRANS = 113 };
enum { UPPER = 121, LOWER = 122 };

/* Reports a bad argument to the handler of its interface. `routine` is spelled as that handler
 * expects it: "cblas_dgemm" or "DGEMM ". `position` is the one in CBLAS. */
FM_COLD FM_PRINTF(3) void fm_refuse(const char *routine, int position, const char *format, ...);

FM_INLINE bool is_fortran(const char *routine) {
    return routine[0] != 'c';
}

/* For Fortran's letters, these two give 0 if there is no such flag. */
FM_INLINE int trans_of(const char *letter) {
    const int small = *letter | ' ';
    return small == 'n' ? NO_TRANS : small == 't' || small == 'c' ? TRANS : 0;
}

FM_INLINE int uplo_of(const char *letter) {
    const int small = *letter | ' ';
    return small == 'u' ? UPPER : small == 'l' ? LOWER : 0;
}

/* Each of these five returns whether the argument is good, and reports it if not. */
FM_INLINE bool check_layout(const char *routine, int layout) {
    if (layout == ROW_MAJOR || layout == COL_MAJOR) return true;
    fm_refuse(routine, 1, "layout is %d; it must be %d or %d", layout, ROW_MAJOR, COL_MAJOR);
    return false;
}

FM_INLINE bool check_trans(const char *routine, int position, const char *name, int trans) {
    if (trans >= NO_TRANS && trans <= CONJ_TRANS) return true;
    if (is_fortran(routine))
        fm_refuse(routine, position, "%s must be N, T or C", name);
    else
        fm_refuse(routine, position, "%s is %d; it must be from %d to %d", name, trans, NO_TRANS,
                  CONJ_TRANS);
    return false;
}

FM_INLINE bool check_uplo(const char *routine, int position, int uplo) {
    if (uplo == UPPER || uplo == LOWER) return true;
    if (is_fortran(routine))
        fm_refuse(routine, position, "uplo must be U or L");
    else
        fm_refuse(routine, position, "uplo is %d; it must be %d or %d", uplo, UPPER, LOWER);
    return false;
}

FM_INLINE bool check_least(const char *routine, int position, const char *name, int value,
                           int least) {
    if (value >= least) return true;
    fm_refuse(routine, position, "%s is %d; it must be at least %d", name, value, least);
    return false;
}

FM_INLINE bool check_increment(const char *routine, int position, const char *name, int value) {
    if (value) return true;
    fm_refuse(routine, position, "%s must not be 0", name);
    return false;
}

/* Whether the rows of op(X) are contiguous. */
FM_INLINE bool has_dense_rows(int layout, int trans) {
    return (layout == ROW_MAJOR) == (trans == NO_TRANS);
}

/* For an op(X) of rows × cols. */
FM_INLINE int least_ld(int layout, int trans, int rows, int cols) {
    int run = has_dense_rows(layout, trans) ? cols : rows;
    return run > 1 ? run : 1;
}

/* op(X) */
FM_INLINE fm_operand operand(const void *data, fulmen_type type, int layout, int trans, int ld) {
    ptrdiff_t size = fm_size_of(type);
    return has_dense_rows(layout, trans) ? (fm_operand){(char *)data, ld * size, size, type, 0}
                                         : (fm_operand){(char *)data, size, ld * size, type, 0};
}

#endif
