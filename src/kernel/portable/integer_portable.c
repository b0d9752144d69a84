/* One product of a u8 or an s8 with an s8 fits in 16 bits, and any vector unit multiplies those. */
#include "kernel/family/integer.h"

#define KERNEL fm_integer_portable
#define KERNEL_NAME "2x16_s32_portable"
#define INTEGER_FEATURES 0
#define MEASURED_ON "none"
#define FLOAT_KERNEL fm_portable_f32
#define INTEGER_ROWS 2
#define INTEGER_VECTORS 4
#define INTEGER_GROUP 2
#define INTEGER_FEW_ROWS 4
#define INTEGER_TICKS 80
#define CODE_OFFSET(is_signed) 0

typedef uint16_t code;
typedef uint32_t words __attribute__((vector_size(16)));
typedef int32_t ints __attribute__((vector_size(16)));
typedef int16_t pairs __attribute__((vector_size(16)));
typedef int8_t narrow_pairs __attribute__((vector_size(8)));

FM_INLINE pairs widened(const char *b) {
    narrow_pairs x;
    memcpy(&x, b, sizeof x);
    return __builtin_convertvector(x, pairs);
}

/* In each lane, the sum of a pair's two products. */
FM_INLINE words dots_of(pairs a, pairs b) {
    const words products = (words)(a * b);
    return (words)((ints)products >> 16) + (words)((ints)(products << 16) >> 16);
}

typedef struct weights {
    pairs pairs[2][INTEGER_VECTORS];
} weights;

FM_INLINE void load_quad(weights *w, const char *b) {
    FM_UNROLL for (int i = 0; i < 2 * INTEGER_VECTORS; i++) {
        w->pairs[i / INTEGER_VECTORS][i % INTEGER_VECTORS] = widened(b + i * sizeof(narrow_pairs));
    }
}

FM_INLINE void add_quad(words *sums, const char *chunk, ptrdiff_t quad, const weights *w) {
    FM_UNROLL for (int half = 0; half < 2; half++) {
        const pairs a = (pairs)((words){0} + fm_word_at(chunk, 2 * quad + half));
        FM_UNROLL for (int v = 0; v < INTEGER_VECTORS; v++) {
            sums[v] += dots_of(a, w->pairs[half][v]);
        }
    }
}

typedef words dots;

FM_INLINE dots load_chunk(const char *b) {
    dots x;
    memcpy(&x, b, sizeof x);
    return x;
}

FM_INLINE dots add_chunk(dots sums, const char *chunk, dots b) {
    FM_UNROLL for (int half = 0; half < 2; half++) {
        pairs a;
        memcpy(&a, chunk + half * sizeof a, sizeof a);
        sums += dots_of(a, widened((const char *)&b + half * sizeof(narrow_pairs)));
    }
    return sums;
}

#include "kernel/body/integer.h"
