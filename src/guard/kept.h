/* Checksums that stay with a prepacked B, so that a row of A·B is checked without reading B again.
 *
 * One row has no checksums down its columns, which would catch an error in a small element. So each
 * column's weight is divided by the norm of that column of B, which makes all of them count alike.
 * The columns are summed in groups, so that rounding does not grow with n. */
#ifndef FM_GUARD_KEPT_H
#define FM_GUARD_KEPT_H

#include "guard/inspection.h"

/* A smaller B is cheap to read again, and with few steps the norm of a column says little about the
 * size of its element of C. */
FM_INLINE bool fm_is_worth_keeping(const fm_product *p) {
    return fm_steps_of(p) >= FM_STAGED_SIDE && p->n >= 64;
}

/* Works out B's checksums and stores them in the slot, unless another thread does so first. Returns
 * what the slot then holds, which is NULL if there is no memory. */
const fm_kept_checksums *fm_keep_checksums(const fm_inspection *in, fm_checksum_slot *slot);

/* Whether every row of C has the checksums that it should. */
bool fm_matches_kept(const fm_inspection *in, const fm_kept_checksums *kept);

#endif
