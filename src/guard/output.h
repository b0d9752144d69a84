/* What the guard does to C before a product runs, and after it has passed. */
#ifndef FM_GUARD_OUTPUT_H
#define FM_GUARD_OUTPUT_H

#include "plan/call.h"

/* `copy` has room for C of every product of the batch. */
void fm_save_c(const fm_call *call, char *copy);
void fm_restore_c(const fm_call *call, char *copy);
fm_operand fm_saved_c(const fm_call *call, char *copy, int64_t item);

/* Applies the activation, with the bits that the call's kernel gives when it is fused. */
void fm_activate_c(const fm_call *call);

#endif
