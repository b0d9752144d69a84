/* What the stages of a check share. Checksums pick suspect rows and columns; recomputing those in
 * double clears nearly all their elements; the judge, in long double, alone finds one at fault. */
#ifndef FM_GUARD_INSPECTION_H
#define FM_GUARD_INSPECTION_H

#include "base/arith.h"
#include "guard/guard.h"
#include "guard/reference.h"
#include "kernel/checksum.h"
#include "os/float_mode.h"

/* Rounding enters an element's scale by this factor, so that the default tolerance just admits it.
 */
#define FM_ROUNDING_WEIGHT 1000

/* The side of a block that is copied to be read, which keeps quantized blocks whole. */
enum { FM_STAGED_SIDE = FM_LARGEST_BLOCK };

typedef struct fm_inspection {
    const fm_call *call;
    fm_product product; /* one of the batch */
    fm_operand old_c;   /* unless beta is 0 */
    double tolerance;
    fm_author author;
    fm_float_rules rules; /* of the caller's mode, in which the product ran */
    const fm_checksum_unit *unit;
    fm_team team;
    char *stages; /* for each thread, room for one staged block; NULL if no operand needs it */
    int64_t stage_bytes;
} fm_inspection;

FM_INLINE double fm_unit_roundoff(fulmen_type type) {
    return type == FULMEN_F32 ? 0x1p-24 : 0x1p-53;
}

/* The largest relative error of one of the product's operations. */
FM_INLINE double fm_roundoff_of(const fm_inspection *in) {
    return fm_unit_roundoff(in->product.c.type) * (in->rules.is_directed ? 2 : 1);
}

/* Hands out parts of one allocation. With a NULL base it only adds up their sizes. */
typedef struct fm_arena {
    char *base;
    int64_t bytes; /* INT64_MAX after an overflow */
} fm_arena;

FM_INLINE void *fm_carve(fm_arena *arena, int64_t count, int64_t size) {
    char *part = arena->base ? arena->base + arena->bytes : NULL;
    if (!fm_add_product(&arena->bytes, count, size) || arena->bytes > INT64_MAX / 2)
        arena->bytes = INT64_MAX;
    else
        arena->bytes = fm_align(arena->bytes, FM_CACHE_LINE);
    return part;
}

FM_INLINE fm_tally fm_carve_tally(fm_arena *arena, int64_t count) {
    double *linear = fm_carve(arena, count, sizeof(double));
    return (fm_tally){linear, fm_carve(arena, count, sizeof(double))};
}

FM_INLINE void fm_clear_tally(fm_tally x, int64_t count) {
    memset(x.linear, 0, (size_t)count * sizeof(double));
    memset(x.squared, 0, (size_t)count * sizeof(double));
}

#endif
