/* Reads and writes an fm_vector a register at a time, whatever its step. */
#ifndef FM_KERNEL_BODY_STRETCH_H
#define FM_KERNEL_BODY_STRETCH_H

#include "kernel/body/complex.h"

typedef enum stretch_kind { WHOLE, PARTIAL, STRIDED } stretch_kind;

/* The elements of a vector that one register holds. `kind` and `parts` are constants. */
typedef struct stretch {
    stretch_kind kind;
    int parts; /* lanes for each element: 1, or 2 if it is complex */
    int lanes; /* in use */
    int64_t first;
} stretch;

FM_INLINE bool is_dense(fm_vector x, int parts) {
    return x.step == (ptrdiff_t)parts * ELEM;
}

FM_INLINE stretch whole_at(int64_t first, int parts) {
    return (stretch){WHOLE, parts, LANES, first};
}

/* As much as fits of the elements from `first` up to n. */
FM_INLINE stretch stretch_at(stretch_kind kind, int64_t first, int64_t n, int parts) {
    return (stretch){kind, parts, (int)fm_min((n - first) * parts, LANES), first};
}

FM_INLINE elem *lane_of(fm_vector x, stretch s, int lane) {
    return (elem *)(x.data + (s.first + lane / s.parts) * x.step) + lane % s.parts;
}

/* The idle lanes hold zeros. */
FM_INLINE vec fetch(fm_vector x, stretch s) {
    const ptrdiff_t offset = s.first * s.parts * ELEM;
    if (s.kind == WHOLE) return vec_load(x.data + offset);
    if (s.kind == PARTIAL) return vec_load_part(x.data + offset, part_of(s.lanes));
    vec value = {0};
    if (s.lanes == LANES) {
        FM_UNROLL for (int lane = 0; lane < LANES; lane++) value[lane] = *lane_of(x, s, lane);
        return value;
    }
    elem lanes[LANES] = {0};
    FM_NO_UNROLL for (int lane = 0; lane < s.lanes; lane++) lanes[lane] = *lane_of(x, s, lane);
    return vec_load((const char *)lanes);
}

/* With quiet NaNs in the idle lanes, which raise no flag when they meet an infinity. */
FM_INLINE vec muted(vec value, stretch s) {
    return s.kind == WHOLE ? value : vec_mute(value, part_of(s.lanes));
}

FM_INLINE void deposit(fm_vector x, vec value, stretch s) {
    if (s.kind != STRIDED) {
        store(x.data + s.first * s.parts * ELEM, value, s.kind == PARTIAL, part_of(s.lanes));
        return;
    }
    elem lanes[LANES];
    vec_store((char *)lanes, value);
    FM_NO_UNROLL for (int lane = 0; lane < s.lanes; lane++) * lane_of(x, s, lane) = lanes[lane];
}

/* A store that straddles two cache lines takes twice the time. This is how many of n dense elements
 * to take apart, so that the rest is aligned; 0 if they are too few to repay it. */
FM_INLINE int64_t elements_before_line(const char *first, int64_t n, int parts) {
    enum { LEAST_BYTES = 16 * FM_CACHE_LINE };
    const int size = parts * ELEM;
    return n * size >= LEAST_BYTES ? (int64_t)(-(uintptr_t)first % VECTOR) / size : 0;
}

#endif
