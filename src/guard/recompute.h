/* Recomputes elements in double, tile by tile, and takes those that it cannot clear to the judge.
 */
#ifndef FM_GUARD_RECOMPUTE_H
#define FM_GUARD_RECOMPUTE_H

#include "guard/inspection.h"

/* With so few rows, recomputing them all reads B no more often than the checksums do. */
enum { FM_ROWS_WORTH_NO_CHECKSUMS = 2 };

/* The elements to recompute, at the least. All zero selects every one. */
typedef struct fm_selection {
    const bool *rows, *cols;
    bool needs_both; /* only where such a row and such a column cross */
} fm_selection;

/* Once for a call: the memory for each thread's sums. */
fm_tally fm_prepare_recomputing(const fm_inspection *in, fm_arena *arena);

/* The first faulty element among them, as row·n + column; -1 if there is none. */
int64_t fm_first_fault(const fm_inspection *in, fm_tally memory, fm_selection selection);

#endif
