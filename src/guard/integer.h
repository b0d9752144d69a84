/* The guard of a product of integers. */
#ifndef FM_GUARD_INTEGER_H
#define FM_GUARD_INTEGER_H

#include "plan/call.h"

typedef fulmen_status fm_backend_fn(const fm_call *call, const fulmen_options *options);

/* Has `run` compute the s32 sums into memory of the guard's, and checks them with no tolerance.
 * Then it brings them to C itself, with the bits of an unguarded call. `report` is filled if a sum
 * is wrong, or if an element of an f32 C is not finite before the activation. */
fulmen_status fm_guard_integers(const fm_call *call, const fulmen_options *options,
                                fm_backend_fn *run, fulmen_guard_report *report);

#endif
