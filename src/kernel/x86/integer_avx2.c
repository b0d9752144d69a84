/* vpmaddubsw would saturate, since 255·127 twice does not fit in 16 bits. So both operands are
 * widened for vpmaddwd: A when it is packed, and B in registers. Winograd's inner product takes
 * as many instructions as the plain one, but half as many of them need a multiplier. */
#include "kernel/family/integer.h"
#include "os/cpu.h"

#include <immintrin.h>

#define KERNEL fm_integer_avx2
#define KERNEL_NAME "4x16_s32_avx2"
#define INTEGER_FEATURES FM_CPU_AVX2
#define MEASURED_ON "Zen 3"
#define FLOAT_KERNEL fm_avx2_f32
#define INTEGER_ROWS 4
#define INTEGER_VECTORS 2
#define INTEGER_GROUP 2
#define INTEGER_FEW_ROWS 24
#define INTEGER_TICKS 17
#define USES_WINOGRAD
#define CODE_OFFSET(is_signed) 0

typedef uint16_t code;
typedef uint32_t words __attribute__((vector_size(32)));

/* The first and the second pair of steps, for each vector of columns. */
typedef struct weights {
    __m256i first[INTEGER_VECTORS], second[INTEGER_VECTORS];
} weights;

FM_INLINE void load_quad(weights *w, const char *b) {
    FM_UNROLL for (int v = 0; v < INTEGER_VECTORS; v++) {
        const __m128i *pairs = (const __m128i *)b + v;
        w->first[v] = _mm256_cvtepi8_epi16(_mm_loadu_si128(pairs));
        w->second[v] = _mm256_cvtepi8_epi16(_mm_loadu_si128(pairs + INTEGER_VECTORS));
    }
}

/* The order is the fastest of those tried on Zen 3. Left to themselves, compilers regroup the
 * additions, and then lack registers. */
FM_INLINE void add_quad(words *sums, const char *chunk, ptrdiff_t quad, const weights *w) {
    __m256i first = _mm256_set1_epi32((int)fm_word_at(chunk, 2 * quad));
    __m256i second = _mm256_set1_epi32((int)fm_word_at(chunk, 2 * quad + 1));
    __m256i x, y;
    __asm__ volatile("vpaddw %[second0], %[first], %[x]\n\t"
                     "vpaddw %[second1], %[first], %[first]\n\t"
                     "vpaddw %[first0], %[second], %[y]\n\t"
                     "vpaddw %[first1], %[second], %[second]\n\t"
                     "vpmaddwd %[y], %[x], %[x]\n\t"
                     "vpmaddwd %[second], %[first], %[y]\n\t"
                     "vpaddd %[x], %[sum0], %[sum0]\n\t"
                     "vpaddd %[y], %[sum1], %[sum1]"
                     : [sum0] "+x"(sums[0]), [sum1] "+x"(sums[1]), [first] "+&x"(first),
                       [second] "+&x"(second), [x] "=&x"(x), [y] "=&x"(y)
                     : [first0] "x"(w->first[0]), [first1] "x"(w->first[1]),
                       [second0] "x"(w->second[0]), [second1] "x"(w->second[1]));
}

/* Shifting brings each quad's second pair beside its first, and zeros beside the second. */
FM_INLINE void tally_chunk(words *sum, words *excess, words chunk) {
    *sum += (words)_mm256_madd_epi16((__m256i)chunk, _mm256_set1_epi16(1));
    *excess += (words)_mm256_madd_epi16((__m256i)chunk, _mm256_srli_epi64((__m256i)chunk, 32));
}

FM_INLINE void tally_quad(words *sums, words *excess, const weights *w) {
    FM_UNROLL for (int v = 0; v < INTEGER_VECTORS; v++) {
        const __m256i both = _mm256_add_epi16(w->first[v], w->second[v]);
        sums[v] += (words)_mm256_madd_epi16(both, _mm256_set1_epi16(1));
        excess[v] += (words)_mm256_madd_epi16(w->first[v], w->second[v]);
        __asm__ volatile("" : "+x"(sums[v]), "+x"(excess[v]));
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
