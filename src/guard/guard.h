/* Checks a result, whatever computes it. */
#ifndef FM_GUARD_GUARD_H
#define FM_GUARD_GUARD_H

#include "plan/call.h"

/* What computed a result. */
typedef struct fm_author {
    const char *name; /* static text */
    int64_t kc;       /* it sums blocks of about so many steps of k apart; k if that is not known */
} fm_author;

/* Writes C without the activation, and says how. */
typedef fulmen_status fm_guarded_fn(const void *context, fm_author *author);

/* Calls `run`, checks that C holds what `expected` asks for, then applies the activation. Of the
 * options it reads the guard's mode and tolerance. `report` is filled if the guard trips.
 * The check itself neither traps nor leaves floating-point flags. */
fulmen_status fm_guard(const fm_call *expected, const fulmen_options *options, fm_guarded_fn *run,
                       const void *context, fulmen_guard_report *report);

#endif
