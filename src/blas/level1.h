/* The routines on vectors. None of their arguments can be invalid. */
#ifndef FM_BLAS_LEVEL1_H
#define FM_BLAS_LEVEL1_H

#include "blas/arguments.h"

void fm_blas_swap(fulmen_type type, int64_t n, fm_given_vector x, fm_given_vector y);
void fm_blas_copy(fulmen_type type, int64_t n, fm_given_vector x, fm_given_vector y);
void fm_blas_scal(fulmen_type type, int64_t n, fm_scalar alpha, fm_given_vector x);
void fm_blas_axpy(fulmen_type type, int64_t n, fm_scalar alpha, fm_given_vector x,
                  fm_given_vector y);
fm_scalar fm_blas_dot(fulmen_type type, bool conjugates_x, int64_t n, fm_given_vector x,
                      fm_given_vector y);
double fm_blas_nrm2(fulmen_type type, int64_t n, fm_given_vector x);
double fm_blas_asum(fulmen_type type, int64_t n, fm_given_vector x);

/* Counts from 1, and gives 0 for an empty vector. */
int64_t fm_blas_iamax(fulmen_type type, int64_t n, fm_given_vector x);

/* Adds the dot product of two vectors of floats to `sum`, in double precision. */
double fm_blas_dsdot(int64_t n, double sum, fm_given_vector x, fm_given_vector y);

/* (x, y) = (h[0]·x + h[1]·y, h[2]·x + h[3]·y) */
void fm_blas_rotate(fulmen_type type, int64_t n, fm_given_vector x, fm_given_vector y,
                    const double *h);

/* Givens rotations, with BLAS's arguments. */
void fm_blas_rotg(fulmen_type type, void *a, void *b, void *c, void *s);
void fm_blas_rotmg(fulmen_type type, void *d1, void *d2, void *x1, double y1, void *parameters);
void fm_blas_rotm(fulmen_type type, int64_t n, fm_given_vector x, fm_given_vector y,
                  const void *parameters);

#endif
