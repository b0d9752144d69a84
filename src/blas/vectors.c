#include "blas/vectors.h"

enum { LONGEST_MOVE = 32 };

/* Moves n pieces of a constant size, or exchanges them. */
FM_INLINE void move_pieces(fm_vector to, fm_vector from, int64_t n, size_t size, bool swaps) {
    for (; n > 0; n--, to.data += to.step, from.data += from.step) {
        char moved[LONGEST_MOVE], replaced[LONGEST_MOVE];
        memcpy(moved, from.data, size);
        if (swaps) memcpy(replaced, to.data, size), memcpy(from.data, replaced, size);
        memcpy(to.data, moved, size);
    }
}

FM_INLINE void move_elements(fulmen_type type, fm_vector to, fm_vector from, int64_t n,
                             bool swaps) {
    const ptrdiff_t size = fm_size_of(type);
    if (size == 8)
        move_pieces(to, from, n, 8, swaps);
    else if (size == 4)
        move_pieces(to, from, n, 4, swaps);
    else
        move_pieces(to, from, n, 16, swaps);
}

void fm_copy_vector(fulmen_type type, fm_vector to, fm_vector from, int64_t n) {
    const ptrdiff_t size = fm_size_of(type);
    if (to.step == size && from.step == size)
        memmove(to.data, from.data, (size_t)(n * size));
    else
        move_elements(type, to, from, n, false);
}

void fm_swap_vectors(fulmen_type type, fm_vector x, fm_vector y, int64_t n) {
    const ptrdiff_t size = fm_size_of(type);
    int64_t done = 0;
    if (x.step == size && y.step == size) {
        const int64_t pieces = n * size / LONGEST_MOVE;
        move_pieces((fm_vector){x.data, LONGEST_MOVE}, (fm_vector){y.data, LONGEST_MOVE}, pieces,
                    LONGEST_MOVE, true);
        done = pieces * LONGEST_MOVE / size;
    }
    move_elements(type, fm_vector_from(x, done), fm_vector_from(y, done), n - done, true);
}
