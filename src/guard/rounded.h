/* A as the tiles of a kernel that rounds it see it, for checking their results. */
#ifndef FM_GUARD_ROUNDED_H
#define FM_GUARD_ROUNDED_H

#include "plan/call.h"

/* Makes *exact a call that rounds nothing and has the same result, but for f32's rounding. Returns
 * the memory of its A, for fm_free; NULL if there is none to be had. */
void *fm_round_call(const fm_call *call, fm_call *exact);

#endif
