/* sdot multiplies signed bytes, so 128 is taken off a u8 A. */
#include "kernel/family/integer.h"
#include "os/cpu.h"

#include <arm_neon.h>

#define KERNEL fm_integer_dotprod
#define KERNEL_NAME "5x16_s32_dotprod"
#define INTEGER_FEATURES (FM_CPU_NEON | FM_CPU_DOTPROD)
#define MEASURED_ON "none"
#define FLOAT_KERNEL fm_neon_f32
#define INTEGER_ROWS 5
#define INTEGER_VECTORS 4
#define INTEGER_GROUP 4
#define INTEGER_FEW_ROWS 10
#define INTEGER_TICKS 8
#define CODE_OFFSET(is_signed) ((is_signed) ? 0 : -128)

typedef uint8_t code;
typedef uint32_t words __attribute__((vector_size(16)));

typedef struct weights {
    int8x16_t quads[INTEGER_VECTORS];
} weights;

FM_INLINE void load_quad(weights *w, const char *b) {
    FM_UNROLL for (ptrdiff_t v = 0; v < INTEGER_VECTORS; v++) {
        w->quads[v] = vld1q_s8((const int8_t *)b + 16 * v);
    }
}

/* The lane must be a literal, even without optimization. */
FM_INLINE void add_quad(words *sums, const char *chunk, ptrdiff_t quad, const weights *w) {
    const int8x16_t a = vld1q_s8((const int8_t *)chunk);
    FM_UNROLL for (int v = 0; v < INTEGER_VECTORS; v++) {
        const int32x4_t old = (int32x4_t)sums[v];
        sums[v] = (words)(quad == 0   ? vdotq_laneq_s32(old, w->quads[v], a, 0)
                          : quad == 1 ? vdotq_laneq_s32(old, w->quads[v], a, 1)
                          : quad == 2 ? vdotq_laneq_s32(old, w->quads[v], a, 2)
                                      : vdotq_laneq_s32(old, w->quads[v], a, 3));
    }
}

typedef words dots;

FM_INLINE dots load_chunk(const char *b) {
    return (dots)vld1q_s8((const int8_t *)b);
}

FM_INLINE dots add_chunk(dots sums, const char *chunk, dots b) {
    return (dots)vdotq_s32((int32x4_t)sums, (int8x16_t)load_chunk(chunk), (int8x16_t)b);
}

#include "kernel/body/integer.h"
