/* The checks of a product of integers. */
#ifndef FM_API_INTEGERS_H
#define FM_API_INTEGERS_H

#include "plan/call.h"

/* Refuses an integer B that is not s8, or whose k rows could make a sum overflow. */
fulmen_status fm_check_integer_b(fulmen_type type, int64_t k, bool has_zero_points);

/* Checks the zero points and scales, and adds them to a call that has its product and its kernel.
 * A call of floats must have none. `writes` says whether the call will touch `c`. */
fulmen_status fm_use_integer_options(const fulmen_options *options, const fulmen_matrix *c,
                                     bool writes, fm_call *call);

#endif
