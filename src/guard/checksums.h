/* Finds suspect rows and columns in O(n²): for weights w and v, C·w should be A·(B·w), and vᵀ·C
 * should be (vᵀ·A)·B. That takes one pass over A, two over B and one over C. */
#ifndef FM_GUARD_CHECKSUMS_H
#define FM_GUARD_CHECKSUMS_H

#include "guard/inspection.h"

/* What belongs to the rows of C, or to its columns. */
typedef struct fm_lines {
    int64_t count;
    fm_tally weights; /* of these lines, in the checksums of those that cross them */
    fm_tally expected, found;
    fm_tally inner; /* B·w for the rows, vᵀ·A for the columns */
    bool *is_suspect;
} fm_lines;

typedef struct fm_checksums {
    fm_lines rows, cols;
    fm_tally partials; /* each thread's share of the totals to which all threads contribute */
} fm_checksums;

/* Once for a call. It draws the weights, if the arena has memory. */
fm_checksums fm_prepare_checksums(const fm_inspection *in, fm_arena *arena);

/* Sets every is_suspect, and returns whether any is true. */
bool fm_find_suspects(const fm_inspection *in, const fm_checksums *sums);

#endif
