/* smmla multiplies two rows by two columns over eight steps, which is twice the work of an sdot.
 * A product of one row has no use for it, so B keeps the layout that suits sdot. */
#include "kernel/arm/int8_128.h"

#define MEASURED_ON "none"
#define KERNEL fm_int8_i8mm
#define KERNEL_NAME "16x8_int8_i8mm"
#define INT8_FEATURES (CPU_FEATURES | FM_CPU_DOTPROD | FM_CPU_I8MM)
#define INT8_ROW_GROUP 2

/* Quads q and q + 1 of four columns become eight steps of the first two, and of the last two. */
#define INT8_ARRANGES_QUADS
FM_INLINE void arrange_quads(held_quads *held) {
    FM_UNROLL for (int q = 0; q < FM_QUADS; q += 2) {
        FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) {
            const int32x4_t x = (int32x4_t)held->quads[q][v], y = (int32x4_t)held->quads[q + 1][v];
            held->quads[q][v] = (ints)vzip1q_s32(x, y);
            held->quads[q + 1][v] = (ints)vzip2q_s32(x, y);
        }
    }
}

/* The lower or the upper halves of x and of y. */
FM_INLINE ints join_halves(ints x, ints y, bool is_upper) {
    return (ints)(is_upper ? vzip2q_s64((int64x2_t)x, (int64x2_t)y)
                           : vzip1q_s64((int64x2_t)x, (int64x2_t)y));
}

/* A row that is left over is paired with itself. */
FM_INLINE void ints_add_dots(ints (*dots)[INT8_VECTORS], const weights *w, fm_code_format f,
                             const fm_int8_block *const *a, int rows, int first, int count) {
    if (!w->is_held) {
        add_dots_by_lane(dots, w, f, a, rows, first, count);
        return;
    }
    const int last = rows - 1;
    /* Each is 2×2 sums, by rows. A row's sums all start alike, so one vector starts them all. */
    const ints start = join_halves(dots[0][0], dots[last][0], false);
    ints squares[INT8_VECTORS][2];
    FM_UNROLL for (int q = first; q < first + count; q += 2) {
        const ints codes = join_halves((ints)half_of(a[0], q), (ints)half_of(a[last], q), q % 4);
        FM_UNROLL for (int s = 0; s < 2 * INT8_VECTORS; s++) {
            ints *square = &squares[s / 2][s % 2];
            *square = (ints)vmmlaq_s32((int32x4_t)(q == first ? start : *square), (int8x16_t)codes,
                                       (int8x16_t)quad_of(w, f, q + s % 2, s / 2));
        }
    }
    FM_UNROLL for (int i = 0; i < rows; i++) {
        FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) {
            dots[i][v] = join_halves(squares[v][0], squares[v][1], i);
        }
    }
}

#include "kernel/body/int8.h"
