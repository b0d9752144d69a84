/* Preloading hides some functions that a program must still reach: the error handlers that it keeps
 * in a shared library or a module, as NumPy does, and MKL's complex dot products. */
#ifndef FM_BLAS_HIDDEN_H
#define FM_BLAS_HIDDEN_H

typedef void fm_any_function(void);

/* The handler of that name in the first other library that has one. NULL if there is none, or if
 * that library is a BLAS or a LAPACK, whose handler may exit. */
fm_any_function *fm_hidden_handler(const char *name);

/* MKL's cdotu_ and its kin write their result through a hidden first argument, and ours return it.
 * Nothing in a call tells which it expects. So if the code at `caller` was linked to MKL, as
 * PyTorch is, this gives MKL's function of that name; otherwise NULL. */
fm_any_function *fm_hidden_mkl_routine(const void *caller, const char *name);

#endif
