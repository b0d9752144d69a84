/* Finds suspect rows and columns in O(n²): for weights w and v, C·w should be A·(B·w), and vᵀ·C
 * should be (vᵀ·A)·B. That takes one pass over each operand, and a second over the smaller of A and
 * B. */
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
    fm_tally partials;       /* each thread's share of the totals to which all threads contribute */
    fm_rough_scratch *rough; /* for each thread; NULL unless the sums are to be in f32 */
} fm_checksums;

/* Once for a call. It draws the weights, if the arena has memory. */
fm_checksums fm_prepare_checksums(const fm_inspection *in, fm_arena *arena);

/* Sets every is_suspect, and returns whether any is true. */
bool fm_find_suspects(const fm_inspection *in, const fm_checksums *sums);

#define FM_SEED_OF_ROWS 0x243f6a8885a308d3U
#define FM_SEED_OF_COLUMNS 0x13198a2e03707344U

/* Sizes from 1 to 2, so that no element counts for little, and random signs, so that biased
 * rounding errors do not pile up. The weights of the squares are 1. */
void fm_draw_weights(fm_tally weights, int64_t count, uint64_t seed);

/* Whether a line of C whose checksum is off by `error` is above suspicion. `size` is the root mean
 * square of Q along it, and `norm` is its 2-norm. */
bool fm_is_usual_error(const fm_inspection *in, double error, double size, double norm);

#endif
