/* vpdpbusd multiplies unsigned bytes by signed ones, so 128 is added to an s8 A. */
#include "kernel/family/integer.h"
#include "kernel/x86/avx512_intrinsics.h"
#include "os/cpu.h"

#define KERNEL fm_integer_vnni
#define KERNEL_NAME "12x32_s32_vnni"
#if defined(FULMEN_EMULATE_AVX512)
#define INTEGER_FEATURES 0
#else
#define INTEGER_FEATURES (FM_CPU_AVX2 | FM_CPU_AVX512 | FM_CPU_VNNI)
#endif
#define MEASURED_ON "none"
#define FLOAT_KERNEL fm_avx512_f32
#define INTEGER_ROWS 12
#define INTEGER_VECTORS 2
#define INTEGER_GROUP 4
#define INTEGER_FEW_ROWS 3
#define INTEGER_TICKS 8
#define CODE_OFFSET(is_signed) ((is_signed) ? 128 : 0)

typedef uint8_t code;
typedef uint32_t words __attribute__((vector_size(64)));

typedef struct weights {
    __m512i quads[INTEGER_VECTORS];
} weights;

FM_INLINE void load_quad(weights *w, const char *b) {
    FM_UNROLL for (int v = 0; v < INTEGER_VECTORS; v++) {
        w->quads[v] = _mm512_loadu_si512((const __m512i *)b + v);
    }
}

FM_INLINE void add_quad(words *sums, const char *chunk, ptrdiff_t quad, const weights *w) {
    const __m512i a = _mm512_set1_epi32((int)fm_word_at(chunk, quad));
    FM_UNROLL for (int v = 0; v < INTEGER_VECTORS; v++) {
        sums[v] = (words)_mm512_dpbusd_epi32((__m512i)sums[v], a, w->quads[v]);
    }
}

typedef uint32_t dots __attribute__((vector_size(16)));

FM_INLINE dots load_chunk(const char *b) {
    return (dots)_mm_loadu_si128((const __m128i *)b);
}

FM_INLINE dots add_chunk(dots sums, const char *chunk, dots b) {
    return (dots)_mm_dpbusd_epi32((__m128i)sums, (__m128i)load_chunk(chunk), (__m128i)b);
}

#include "kernel/body/integer.h"
