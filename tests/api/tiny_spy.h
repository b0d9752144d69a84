/* Counts the calls that reach one entry of the table of tiny tiles. */
#ifndef TESTS_API_TINY_SPY_H
#define TESTS_API_TINY_SPY_H

#include "kernel/tiny.h"

static fm_tiny_fn *real_tile; /* the entry that counted_tile has replaced */
static int tiny_calls;

static inline fulmen_status counted_tile(const char *a, const char *b, char *c, fm_strides of_a,
                                         fm_strides of_b_and_c, fm_sides sides, double beta) {
    tiny_calls++;
    return real_tile(a, b, c, of_a, of_b_and_c, sides, beta);
}

#endif
