/* The operations that GNU C's 128-bit vectors express on any CPU; see body/element.h. */
#ifndef FM_KERNEL_BODY_VECTOR128_H
#define FM_KERNEL_BODY_VECTOR128_H

#include "kernel/body/element.h"

#define LANES (128 / ELEM_BITS)

typedef elem vec __attribute__((vector_size(16)));
typedef int part;

FM_INLINE part part_of(int count) {
    return count;
}

FM_INLINE vec vec_splat(elem x) {
#if ELEM_BITS == 32
    return (vec){x, x, x, x};
#else
    return (vec){x, x};
#endif
}

FM_INLINE vec vec_load(const char *from) {
    vec x;
    memcpy(&x, from, sizeof x);
    return x;
}

FM_INLINE void vec_store(char *to, vec x) {
    memcpy(to, &x, sizeof x);
}

FM_INLINE vec vec_load_part(const char *from, part lanes) {
    if (lanes == LANES) return vec_load(from);
    vec x = {0};
    FM_UNROLL for (int i = 0; i < LANES - 1; i++) {
        if (i < lanes) x[i] = ((const elem *)from)[i];
    }
    return x;
}

FM_INLINE void vec_store_part(char *to, vec x, part lanes) {
    if (lanes == LANES) {
        vec_store(to, x);
        return;
    }
    FM_UNROLL for (int i = 0; i < LANES - 1; i++) {
        if (i < lanes) ((elem *)to)[i] = x[i];
    }
}

typedef uint64_t two_pieces __attribute__((vector_size(16)));

FM_INLINE vec vec_load_pieces(const char *first, const char *second, int bytes) {
    if (bytes == sizeof(elem)) return vec_splat(*(const elem *)first);
    uint64_t x = 0, y = 0;
    memcpy(&x, first, sizeof x), memcpy(&y, second, sizeof y);
    return (vec)(two_pieces){x, y};
}

FM_INLINE void vec_store_pieces(char *first, char *second, vec x, int bytes) {
    const uint64_t pieces[2] = {((two_pieces)x)[0], ((two_pieces)x)[1]};
    if (bytes == sizeof(elem))
        *(elem *)first = x[0];
    else
        memcpy(first, &pieces[0], 8), memcpy(second, &pieces[1], 8);
}

#define NAN_SUM_IS_QUIET 0

FM_INLINE vec vec_mute(vec x, part lanes) {
    typedef int32_t quarters __attribute__((vector_size(16)));
    const quarters is_idle = (quarters){0, 1, 2, 3} >= lanes * (4 / LANES);
    return (vec)((quarters)x | is_idle);
}

FM_INLINE vec vec_in_register(vec x) {
    return x;
}

FM_INLINE vec interleave(vec x, vec y, int first) {
#if ELEM_BITS == 32
    return (vec){x[first], y[first], x[first + 1], y[first + 1]};
#else
    return (vec){x[first], y[first]};
#endif
}

FM_INLINE void vec_transpose(vec *x) {
    enum { HALF = LANES / 2 };
    FM_UNROLL for (int round = 0; round < HALF; round++) {
        vec y[LANES];
        FM_UNROLL for (int i = 0; i < LANES; i++) {
            y[i] = interleave(x[i / 2], x[i / 2 + HALF], i % 2 * HALF);
        }
        FM_UNROLL for (int i = 0; i < LANES; i++) x[i] = y[i];
    }
}

FM_INLINE void vec_sum_four(quad *sums, const vec *x) {
#if ELEM_BITS == 32
    vec y[LANES] = {x[0], x[1], x[2], x[3]};
    vec_transpose(y);
    *sums = (y[0] + y[1]) + (y[2] + y[3]);
#else
    *sums = (quad){x[0][0] + x[0][1], x[1][0] + x[1][1], x[2][0] + x[2][1], x[3][0] + x[3][1]};
#endif
}

#if ELEM_BITS == 32
typedef uint16_t halves __attribute__((vector_size(8)));
typedef uint32_t words __attribute__((vector_size(16)));

FM_INLINE halves halves_load(const char *from) {
    halves x;
    memcpy(&x, from, sizeof x);
    return x;
}

FM_INLINE halves halves_load_part(const char *from, part lanes) {
    halves x = {0};
    FM_UNROLL for (int i = 0; i < LANES; i++) {
        if (i < lanes) x[i] = ((const uint16_t *)from)[i];
    }
    return x;
}

FM_INLINE vec vec_from_bf16(halves x) {
    return (vec)(__builtin_convertvector(x, words) << 16);
}
#endif

#endif
