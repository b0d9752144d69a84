/* How int8 tiles read B: 32 steps of a panel at a time, in the layout of format/interleaved.h.
 *
 * The file that includes this has included the f32 vector operations, and defines:
 *   INT8_VECTORS      across a panel
 *   ints              a vector of int32
 *   ints_from_bytes   loads a signed byte for each lane
 *   ints_look_up      replaces each byte, which is below 16, by that entry of a table
 *   ints_from_signed  signed bytes as its dot products want them */
#ifndef FM_KERNEL_BODY_INT8_WEIGHTS_H
#define FM_KERNEL_BODY_INT8_WEIGHTS_H

#include "kernel/body/load.h"
#include "kernel/family/int8.h"

enum { WIDTH = INT8_VECTORS * LANES };

typedef uint32_t fields __attribute__((vector_size(sizeof(vec))));

/* What starts each block of a panel. Minimums are negated, here and in `weights`. */
typedef struct units {
    vec step[INT8_VECTORS], minimum[INT8_VECTORS];
} units;

/* The quads of 32 steps, unpacked for many rows: what quad_of and levels_of give. */
typedef struct held_quads {
    ints quads[FM_QUADS][INT8_VECTORS], levels[FM_QUADS][INT8_VECTORS];
} held_quads;

/* 32 steps of a panel. `is_held` is a constant wherever it is read. */
typedef struct weights {
    vec step[2][INT8_VECTORS], minimum[2][INT8_VECTORS]; /* by part */
    const char *planes;
    bool is_held; /* else each quad is unpacked as it is used */
    const held_quads *held;
} weights;

FM_INLINE fields codes_at(const char *planes, int bits, int q, int v) {
    fields codes = {0};
    FM_UNROLL for (int plane = 0; plane < bits; plane++) {
        const fm_piece piece = fm_piece_of(bits, q, plane);
        if (!piece.mask) continue;
        const fields x = (fields)vec_load(planes + (ptrdiff_t)(plane * INT8_VECTORS + v) * VECTOR);
        codes |= (piece.shift < 0 ? x << (-piece.shift & 7) : x >> (piece.shift & 7)) & piece.mask;
    }
    return codes;
}

/* The levels of quad q in vector v, plus the format's offset. */
FM_INLINE ints levels_of(const weights *w, fm_code_format f, int q, int v) {
    typedef int8_t table __attribute__((vector_size(16)));
    if (!f.levels) return (ints)codes_at(w->planes, f.bits, q, v);
    if (w->is_held) return w->held->levels[q][v];
    table levels;
    memcpy(&levels, f.levels, sizeof levels);
    levels += (int8_t)f.offset;
    return ints_look_up((const int8_t *)&levels, (ints)codes_at(w->planes, f.bits, q, v));
}

/* The same as the dot products want them. */
FM_INLINE ints quad_of(const weights *w, fm_code_format f, int q, int v) {
    if (w->is_held) return w->held->quads[q][v];
    const ints levels = levels_of(w, f, q, v);
    return fm_has_signed_levels(f) ? ints_from_signed(levels) : levels;
}

FM_INLINE void hold_quads(weights *w, held_quads *held, fm_code_format f) {
    FM_UNROLL for (int q = 0; q < FM_QUADS; q++) {
        FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) {
            held->quads[q][v] = quad_of(w, f, q, v);
            if (f.levels && fm_has_signed_levels(f)) held->levels[q][v] = levels_of(w, f, q, v);
        }
    }
    w->is_held = true, w->held = held;
}

FM_INLINE vec floats_of(ints x) {
    return __builtin_convertvector(x, vec);
}

FM_INLINE ints bytes_at(const char *b, int v) {
    return ints_from_bytes(b + (ptrdiff_t)v * LANES);
}

FM_INLINE vec halves_at(const char *b, int v) {
    return vec_from_f16(halves_load(b + (ptrdiff_t)v * LANES * 2));
}

/* As fm_decode_fp4_step. */
FM_INLINE vec fp4_steps_at(const char *b, int v) {
    const fields exponent = (fields)bytes_at(b, v) & 0xff;
    const fields is_subnormal = (fields)((ints)exponent < 2);
    return (vec)((is_subnormal & (exponent + 1) << 21) | (~is_subnormal & (exponent - 1) << 23));
}

/* This and the next prefetch `distance` bytes ahead of what they read. */
FM_INLINE void read_units(units *u, const char *b, int distance, fm_code_format f) {
    if (WIDTH * fm_unit_bytes(f) >= FM_CACHE_LINE / 4) fm_prefetch_near(b, distance);
    FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) {
        u->step[v] = f.has_exponent ? fp4_steps_at(b, v) : halves_at(b, v);
        if (f.has_minimums) u->minimum[v] = -halves_at(b, INT8_VECTORS + v);
    }
}

FM_INLINE void read_weights(weights *w, const char *b, const units *u, int distance,
                            fm_code_format f) {
    FM_UNROLL for (int line = 0; line < WIDTH * fm_group_bytes(f); line += FM_CACHE_LINE) {
        fm_prefetch_near(b, distance + line);
    }
    w->planes = b + (ptrdiff_t)f.factor_bytes * WIDTH, w->is_held = false;
    FM_UNROLL for (int part = 0; part < f.parts; part++) {
        FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) {
            w->step[part][v] = u->step[v];
            if (f.has_minimums) w->minimum[part][v] = u->minimum[v];
            if (!f.factor_bytes) continue;
            const ints factor = bytes_at(b, part * INT8_VECTORS + v);
            const bool has_nibbles = f.has_minimums && f.parts == 2;
            w->step[part][v] *= floats_of(has_nibbles ? factor & 15 : factor);
            if (f.has_minimums)
                w->minimum[part][v] *=
                    floats_of(has_nibbles ? factor >> 4 & 15 : bytes_at(b, INT8_VECTORS + v));
        }
    }
}

#endif
