/* For AVX-512 without VNNI. vpmaddubsw would saturate, so both operands are widened for vpmaddwd.
 */
#include "kernel/family/integer.h"
#include "kernel/x86/avx512_intrinsics.h"
#include "os/cpu.h"

#define KERNEL fm_integer_avx512
#define KERNEL_NAME "8x32_s32_avx512"
#if defined(FULMEN_EMULATE_AVX512)
#define INTEGER_FEATURES 0
#else
#define INTEGER_FEATURES (FM_CPU_AVX2 | FM_CPU_AVX512)
#endif
#define MEASURED_ON "none"
#define FLOAT_KERNEL fm_avx512_f32
#define INTEGER_ROWS 8
#define INTEGER_VECTORS 2
#define INTEGER_GROUP 2
#define INTEGER_FEW_ROWS 8
#define INTEGER_TICKS 32
#define CODE_OFFSET(is_signed) 0

typedef uint16_t code;
typedef uint32_t words __attribute__((vector_size(64)));

typedef struct weights {
    __m512i pairs[2][INTEGER_VECTORS];
} weights;

FM_INLINE void load_quad(weights *w, const char *b) {
    FM_UNROLL for (int i = 0; i < 2 * INTEGER_VECTORS; i++) {
        w->pairs[i / INTEGER_VECTORS][i % INTEGER_VECTORS] =
            _mm512_cvtepi8_epi16(_mm256_loadu_si256((const __m256i *)b + i));
    }
}

/* The empty statement keeps the additions in order. Regrouped, they would need more registers. */
FM_INLINE void add_quad(words *sums, const char *chunk, ptrdiff_t quad, const weights *w) {
    FM_UNROLL for (int half = 0; half < 2; half++) {
        const __m512i a = _mm512_set1_epi32((int)fm_word_at(chunk, 2 * quad + half));
        FM_UNROLL for (int v = 0; v < INTEGER_VECTORS; v++) {
            sums[v] += (words)_mm512_madd_epi16(a, w->pairs[half][v]);
#if !defined(FULMEN_EMULATE_AVX512)
            __asm__ volatile("" : "+v"(sums[v]));
#endif
        }
    }
}

typedef uint32_t dots __attribute__((vector_size(32)));

FM_INLINE dots load_chunk(const char *b) {
    return (dots)_mm256_cvtepi8_epi16(_mm_loadu_si128((const __m128i *)b));
}

FM_INLINE dots add_chunk(dots sums, const char *chunk, dots b) {
    return sums + (dots)_mm256_madd_epi16(_mm256_loadu_si256((const __m256i *)chunk), (__m256i)b);
}

#include "kernel/body/integer.h"
