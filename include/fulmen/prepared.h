/* A multiplication that is checked and planned once, and then run on new pointers. That saves tens
 * of nanoseconds a call, so it is for small products that a program repeats. */
#ifndef FULMEN_PREPARED_H
#define FULMEN_PREPARED_H

#include <fulmen/gemm.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It never changes, so threads may share it. */
typedef struct fulmen_prepared fulmen_prepared;

/* Checks and plans a call of fulmen_matmul with these arguments. The views' `data` are ignored, and
 * may be NULL. Views and options are copied, and the default thread count is taken now. What the
 * options point to, apart from `kernel`, is borrowed: it must outlive the last run, and a bias is
 * read anew by each. The caller owns *prepared. */
FULMEN_API fulmen_status fulmen_prepare(double alpha, const fulmen_matrix *a,
                                        const fulmen_matrix *b, double beta, const fulmen_matrix *c,
                                        const fulmen_options *options, fulmen_prepared **prepared);

/* Runs the call with these as the views' `data`; `b` is ignored if B is prepacked. It gives the
 * bits of fulmen_matmul, and refuses the same pointers. */
FULMEN_API fulmen_status fulmen_run_prepared(const fulmen_prepared *prepared, const void *a,
                                             const void *b, void *c);

/* Frees a handle that no call is using. NULL is ignored. */
FULMEN_API void fulmen_prepared_free(fulmen_prepared *prepared);

#ifdef __cplusplus
}
#endif

#endif
