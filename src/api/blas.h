/* What libfulmen_blas calls, once it has checked the arguments by its own rules. Products run with
 * every option at its default. BLAS has no status, so failures are printed. */
#ifndef FM_API_BLAS_H
#define FM_API_BLAS_H

#include "plan/call.h"

/* These three are for plain real operands. Only a batch may have A and B of 16 bits. */
FULMEN_API void fulmen_private_gemm(const fm_product *p);
FULMEN_API void fulmen_private_gemm_batch(const fm_product *first, const fm_batch *batch);

/* One row, positive sizes, and a unit stride in B. */
FULMEN_API void fulmen_private_gemv(const fm_product *p);

/* Any other product. It runs on the CPU, by the classical algorithm. */
typedef struct fm_blas_call {
    fm_product product;
    fm_structure structure;
    fm_half half;   /* of a square C with a unit stride */
    fm_batch batch; /* a count of 0 stands for 1 */
    bool is_alone;  /* it is part of a task, and keeps to its thread */
} fm_blas_call;

FULMEN_API void fulmen_private_multiply(const fm_blas_call *call);

/* The default kernel's unit for a real or a complex type. */
FULMEN_API const fm_vector_unit *fulmen_private_unit(fulmen_type type);

/* As many of the default threads as repay starting on work that takes one so many cycles. */
FULMEN_API fm_team fulmen_private_team(double cycles);

/* These are the functions of the same name after "fm_". */
FULMEN_API void fulmen_private_parallel_for(const fm_team *team, int64_t count, fm_task_fn *task,
                                            const void *job);
FULMEN_API char *fulmen_private_take_workspace(int64_t bytes);
FULMEN_API void fulmen_private_return_workspace(char *workspace);

/* If FULMEN_VERBOSE asks for a summary, there will be one even if no call follows. It reads no
 * other setting, since the program may yet change those. */
FULMEN_API void fulmen_private_promise_summary(void);

#endif
