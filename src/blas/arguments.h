/* BLAS's arguments and their rules. A Fortran call is checked and run as the column-major CBLAS
 * call with the same meaning. */
#ifndef FM_BLAS_ARGUMENTS_H
#define FM_BLAS_ARGUMENTS_H

#include "kernel/loops.h"
#include "kernel/structure.h"

#include <inttypes.h>

enum { ROW_MAJOR = 101, COL_MAJOR = 102 };
enum { NO_TRANS = 111, TRANS = 112, CONJ_TRANS = 113, CONJ_NO_TRANS = 114 };
enum { UPPER = 121, LOWER = 122, NON_UNIT = 131, UNIT = 132, LEFT = 141, RIGHT = 142 };

typedef struct fm_routine {
    const char *symbol; /* that the program called */
    fulmen_type type;
} fm_routine;

/* A vector as BLAS passes it. With a negative increment, `data` is where the last element is. */
typedef struct fm_given_vector {
    const void *data;
    int64_t increment;
} fm_given_vector;

typedef struct fm_given_matrix {
    const void *data;
    int64_t ld;
} fm_given_matrix;

/* These two report a bad argument to the handler of the routine's interface. `position` is the one
 * in CBLAS, where the layout comes first; in Fortran it is one less. */
FM_COLD FM_PRINTF(3) void fm_refuse(fm_routine routine, int position, const char *format, ...);
FM_COLD void fm_refuse_flag(fm_routine routine, int position, const char *name, int value,
                            const char *letters, const char *numbers);

/* For Fortran's letters, these four give 0 if there is no such flag. R is OpenBLAS's. */
FM_INLINE int trans_of(const char *letter) {
    const int small = *letter | ' ';
    if (FM_LIKELY(small == 'n')) return NO_TRANS;
    return small == 't' ? TRANS : small == 'c' ? CONJ_TRANS : small == 'r' ? CONJ_NO_TRANS : 0;
}

FM_INLINE int uplo_of(const char *letter) {
    const int small = *letter | ' ';
    return small == 'u' ? UPPER : small == 'l' ? LOWER : 0;
}

FM_INLINE int diag_of(const char *letter) {
    const int small = *letter | ' ';
    return small == 'n' ? NON_UNIT : small == 'u' ? UNIT : 0;
}

FM_INLINE int side_of(const char *letter) {
    const int small = *letter | ' ';
    return small == 'l' ? LEFT : small == 'r' ? RIGHT : 0;
}

/* Each check returns whether the argument is good, and reports it if not. */
FM_INLINE bool check_layout(fm_routine routine, int layout) {
    if (layout == ROW_MAJOR || layout == COL_MAJOR) return true;
    fm_refuse_flag(routine, 1, "layout", layout, "", "101 or 102");
    return false;
}

FM_INLINE bool check_trans(fm_routine routine, int position, const char *name, int trans) {
    if (trans >= NO_TRANS && trans <= CONJ_NO_TRANS) return true;
    fm_refuse_flag(routine, position, name, trans, "N, T or C", "from 111 to 114");
    return false;
}

FM_INLINE bool check_uplo(fm_routine routine, int position, int uplo) {
    if (uplo == UPPER || uplo == LOWER) return true;
    fm_refuse_flag(routine, position, "uplo", uplo, "U or L", "121 or 122");
    return false;
}

FM_INLINE bool check_diag(fm_routine routine, int position, int diag) {
    if (diag == NON_UNIT || diag == UNIT) return true;
    fm_refuse_flag(routine, position, "diag", diag, "N or U", "131 or 132");
    return false;
}

FM_INLINE bool check_side(fm_routine routine, int position, int side) {
    if (side == LEFT || side == RIGHT) return true;
    fm_refuse_flag(routine, position, "side", side, "L or R", "141 or 142");
    return false;
}

FM_INLINE bool check_least(fm_routine routine, int position, const char *name, int64_t value,
                           int64_t least) {
    if (value >= least) return true;
    fm_refuse(routine, position, "%s is %" PRId64 "; it must be at least %" PRId64, name, value,
              least);
    return false;
}

FM_INLINE bool check_increment(fm_routine routine, int position, const char *name,
                               fm_given_vector x) {
    if (x.increment) return true;
    fm_refuse(routine, position, "%s must not be 0", name);
    return false;
}

FM_INLINE bool transposes(int trans) {
    return trans == TRANS || trans == CONJ_TRANS;
}

FM_INLINE bool conjugates(fulmen_type type, int trans) {
    return trans >= CONJ_TRANS && fm_is_complex(type);
}

FM_INLINE fm_half half_of(int uplo) {
    return uplo == LOWER ? FM_LOWER : FM_UPPER;
}

/* Whether the rows of op(X) are contiguous. */
FM_INLINE bool has_dense_rows(int layout, int trans) {
    return (layout == ROW_MAJOR) != transposes(trans);
}

/* For an op(X) of rows × cols. Netlib asks for at least 1 of an empty matrix, but OpenBLAS does
 * not, and programs rely on that. */
FM_INLINE bool check_ld(fm_routine routine, int position, const char *name, fm_given_matrix x,
                        int layout, int trans, int64_t rows, int64_t cols) {
    return check_least(routine, position, name, x.ld, has_dense_rows(layout, trans) ? cols : rows);
}

/* op(X), but for its conjugation. */
FM_INLINE fm_operand operand(fm_given_matrix x, fulmen_type type, int layout, int trans) {
    const ptrdiff_t size = fm_size_of(type), line = x.ld * size;
    return has_dense_rows(layout, trans) ? (fm_operand){(char *)x.data, line, size, type, 0}
                                         : (fm_operand){(char *)x.data, size, line, type, 0};
}

/* For a positive length. For a negative stride, NumPy passes a 64-bit increment that is huge and
 * positive, and counts on its product with the element's size to wrap around. */
FM_INLINE fm_vector vector(fm_given_vector x, fulmen_type type, int64_t length) {
    const ptrdiff_t step = (ptrdiff_t)((uint64_t)x.increment * (uint64_t)fm_size_of(type));
    char *data = (char *)x.data;
    if (FM_UNLIKELY(x.increment < 0) && data) data -= (length - 1) * step;
    return (fm_vector){data, step};
}

#endif
