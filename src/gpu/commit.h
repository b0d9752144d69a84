/* The last step of a call on a GPU, which is the only one that writes to C. */
#ifndef FM_GPU_COMMIT_H
#define FM_GPU_COMMIT_H

#include "plan/call.h"

/* Copies the results to C, on the call's threads. They are those of each product of the batch in
 * turn, dense and row-major. */
void fm_commit(const fm_call *call, float *results);

#endif
