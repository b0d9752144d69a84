/* Moving vectors, which needs no arithmetic and so no vector unit. */
#ifndef FM_BLAS_VECTORS_H
#define FM_BLAS_VECTORS_H

#include "api/blas.h"

void fm_copy_vector(fulmen_type type, fm_vector to, fm_vector from, int64_t n);
void fm_swap_vectors(fulmen_type type, fm_vector x, fm_vector y, int64_t n);

/* A sweep is many times faster along a dense vector, so a strided one is used through a copy. A
 * short one is not, nor any if memory cannot be had. */
typedef struct fm_dense_vector {
    fm_vector view, home;
    int64_t n;
    fulmen_type type;
} fm_dense_vector;

FM_INLINE fm_dense_vector take_dense(fulmen_type type, fm_vector x, int64_t n) {
    enum { SHORTEST = 4 };
    fm_dense_vector d = {x, x, n, type};
    const ptrdiff_t size = fm_size_of(type);
    char *copy = x.step != size && n >= SHORTEST ? fulmen_private_take_workspace(n * size) : NULL;
    if (copy) d.view = (fm_vector){copy, size}, fm_copy_vector(type, d.view, x, n);
    return d;
}

FM_INLINE void return_dense(const fm_dense_vector *d, bool is_changed) {
    if (d->view.data == d->home.data) return;
    if (is_changed) fm_copy_vector(d->type, d->home, d->view, d->n);
    fulmen_private_return_workspace(d->view.data);
}

#endif
