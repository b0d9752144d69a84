/* Arithmetic on sizes. */
#ifndef FM_BASE_ARITH_H
#define FM_BASE_ARITH_H

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>

#define FM_KIB INT64_C(1024)
#define FM_MIB (1024 * FM_KIB)

FM_INLINE int64_t fm_min(int64_t x, int64_t y) {
    return x < y ? x : y;
}

FM_INLINE int64_t fm_max(int64_t x, int64_t y) {
    return x > y ? x : y;
}

FM_INLINE int64_t fm_clamp(int64_t x, int64_t low, int64_t high) {
    return fm_max(low, fm_min(x, high));
}

FM_INLINE int64_t fm_abs(int64_t x) {
    return x < 0 ? -x : x;
}

FM_INLINE int64_t fm_ceil_div(int64_t x, int64_t unit) {
    return (x + unit - 1) / unit;
}

FM_INLINE int64_t fm_round_up(int64_t x, int64_t unit) {
    return fm_ceil_div(x, unit) * unit;
}

/* The same without a division, for a unit that is a power of two. */
FM_INLINE int64_t fm_align(int64_t x, int64_t unit) {
    return (x + unit - 1) & -unit;
}

/* Adds x·y to *sum. On overflow it returns false, and *sum means nothing. */
FM_INLINE bool fm_add_product(int64_t *sum, int64_t x, int64_t y) {
    int64_t product = 0;
    return !__builtin_mul_overflow(x, y, &product) && !__builtin_add_overflow(*sum, product, sum);
}

/* Adds a number to a hash. Each of its bits reaches most of the result's. */
FM_INLINE uint64_t fm_mix(uint64_t hash, uint64_t number) {
    hash = (hash ^ number) * UINT64_C(0x9e3779b97f4a7c15);
    return (hash ^ hash >> 32) + 1;
}

#endif
