/* Checks a result, whatever computes it. */
#ifndef FM_GUARD_GUARD_H
#define FM_GUARD_GUARD_H

#include "plan/call.h"

/* What computed a result. */
typedef struct fm_author {
    const char *name; /* static text */
    int64_t kc;       /* it sums blocks of about so many steps of k apart; k if that is not known */
    int levels;       /* of Strassen's algorithm */
} fm_author;

/* Writes C without the activation, and says how. If author->levels is not 0 on entry, a result of
 * Strassen's algorithm has just been turned down, and this one must be classical. */
typedef fulmen_status fm_guarded_fn(const void *context, fm_author *author);

/* Where a prepacked B holds the checksums of guard/kept.h, from the first call that needs them. It
 * starts as NULL, and its owner releases it with fm_free. */
typedef struct fm_kept_checksums fm_kept_checksums;
typedef fm_kept_checksums *_Atomic fm_checksum_slot;

/* Calls `run`, checks that C holds what `expected` asks for, then applies the activation. Of the
 * options it reads the guard's mode and tolerance. `slot` is NULL unless B is prepacked. `report`
 * is filled if the guard trips. The check itself neither traps nor leaves floating-point flags. */
fulmen_status fm_guard(const fm_call *expected, const fulmen_options *options,
                       fm_checksum_slot *slot, fm_guarded_fn *run, const void *context,
                       fulmen_guard_report *report);

#endif
