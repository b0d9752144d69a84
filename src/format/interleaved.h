/* The layouts that int8 tiles read.
 *
 * A panel of B has `width` columns. For each block of its type it holds, as arrays by column:
 *
 *   f16 unit[width], or MXFP4's uint8 exponent[width]
 *   f16 min_unit[width] (types with minimums)
 *   for each 32 elements:
 *     int8 factors[factor_bytes][width]
 *     uint8 planes[bits][width][4]
 *
 * Factors count units. The first is the step, and the second is the minimum or else the step of
 * the second 16 elements. Q2_K has a byte for each 16: the step, and above it the minimum.
 *
 * A column's four bytes are four consecutive elements, and eight such quads make the 32.
 * fm_piece_of says which bits of which planes hold a quad. */
#ifndef FM_FORMAT_INTERLEAVED_H
#define FM_FORMAT_INTERLEAVED_H

#include "format/blocks.h"

enum { FM_INT8_BLOCK = 32, FM_QUADS = FM_INT8_BLOCK / 4 };

/* Element i of A is scale·codes[i]. */
typedef struct fm_int8_block {
    int8_t codes[FM_INT8_BLOCK];
    float scale;
    union {                /* one for each part of B's 32 elements */
        int32_t starts[2]; /* where the integer sums start, so as to cancel B's offset */
        float totals[2];   /* of the elements, for types with minimums */
    };
} fm_int8_block;

/* Sets a block's scale from the bits of its largest magnitude, and returns its reciprocal. */
FM_INLINE float fm_scale_block(fm_int8_block *block, uint32_t largest) {
    const uint32_t least = 16U << 23, infinity = 255U << 23; /* less has no normal scale */
    const float top = fm_float_from_bits(largest < least ? least : largest);
    block->scale = largest < infinity ? top * (1.0F / 127) : __builtin_nanf("");
    return 127 / top;
}

FM_INLINE int32_t fm_quad_at(const char *block, int quad) {
    int32_t codes = 0;
    memcpy(&codes, block + 4 * (ptrdiff_t)quad, sizeof codes);
    return codes;
}

/* An element of B is step·level - minimum. The level is code - offset, or levels[code]. */
typedef struct fm_code_format {
    int bits;
    int offset;  /* makes any level an unsigned byte; 0 if the levels fill a signed one */
    int largest; /* magnitude of a level */
    int parts;   /* of 32 elements, each with a step and a minimum of its own */
    int factor_bytes;
    bool has_minimums, has_exponent;
    const int8_t *levels;
} fm_code_format;

/* `type` is quantized. */
FM_INLINE fm_code_format fm_code_format_of(fulmen_type type) {
    switch (type) {
    case FULMEN_Q4_0: return (fm_code_format){4, 8, 8, 1, 0, false, false, NULL};
    case FULMEN_Q4_1: return (fm_code_format){4, 0, 15, 1, 0, true, false, NULL};
    case FULMEN_Q5_0: return (fm_code_format){5, 16, 16, 1, 0, false, false, NULL};
    case FULMEN_Q5_1: return (fm_code_format){5, 0, 31, 1, 0, true, false, NULL};
    case FULMEN_Q8_0: return (fm_code_format){8, 0, 128, 1, 0, false, false, NULL};
    case FULMEN_Q2_K: return (fm_code_format){2, 0, 3, 2, 2, true, false, NULL};
    case FULMEN_Q3_K: return (fm_code_format){3, 4, 4, 2, 2, false, false, NULL};
    case FULMEN_Q4_K: return (fm_code_format){4, 0, 15, 1, 2, true, false, NULL};
    case FULMEN_Q5_K: return (fm_code_format){5, 0, 31, 1, 2, true, false, NULL};
    case FULMEN_Q6_K: return (fm_code_format){6, 32, 32, 2, 2, false, false, NULL};
    case FULMEN_IQ4_NL: return (fm_code_format){4, 0, 127, 1, 0, false, false, fm_iq4_levels};
    case FULMEN_IQ4_XS: return (fm_code_format){4, 0, 127, 1, 1, false, false, fm_iq4_levels};
    case FULMEN_MXFP4: return (fm_code_format){4, 12, 12, 1, 0, false, true, fm_fp4_levels};
    default: return (fm_code_format){0};
    }
}

FM_INLINE bool fm_has_signed_levels(fm_code_format f) {
    return f.largest >= INT8_MAX;
}

/* Of one column: what starts a block, and what each 32 elements take. */
FM_INLINE ptrdiff_t fm_unit_bytes(fm_code_format f) {
    return f.has_exponent ? 1 : f.has_minimums ? 4 : 2;
}

FM_INLINE ptrdiff_t fm_group_bytes(fm_code_format f) {
    return f.factor_bytes + 4 * (ptrdiff_t)f.bits;
}

/* For one block of one column: the file's size, or up to 4 bytes more. */
FM_INLINE ptrdiff_t fm_interleaved_bytes(fulmen_type type) {
    const fm_code_format f = fm_code_format_of(type);
    return fm_unit_bytes(f) + fm_block_length(type) / FM_INT8_BLOCK * fm_group_bytes(f);
}

/* Some bits of each of a quad's four codes. `mask` selects them in the codes, and in a plane they
 * lie `shift` bits higher. */
typedef struct fm_piece {
    uint32_t mask;
    int shift;
} fm_piece;

/* As many quads as fit lie whole in a plane, where a shift and a mask extract them: quad q is field
 * q / bits of plane q % bits. The bits that are left at the top of the planes, taken in order, hold
 * the other quads end to end. The mask is 0 if the plane has nothing of the quad. */
FM_INLINE fm_piece fm_piece_of(int bits, int quad, int plane) {
    const uint32_t each_byte = 0x01010101U;
    const int spare = 8 % bits, whole = 8 - spare; /* bits of a byte, and so also quads */
    if (quad < whole)
        return (fm_piece){quad % bits == plane ? ((1U << bits) - 1) * each_byte : 0, quad - plane};
    const int at =
        plane * spare - (quad - whole) * bits; /* of the plane's spare bits, in the code */
    const int first = at > 0 ? at : 0, end = at + spare < bits ? at + spare : bits;
    return (fm_piece){first < end ? ((1U << end) - (1U << first)) * each_byte : 0, whole - at};
}

/* Fills a panel from `cols` columns of `blocks` blocks, which lie `stride` bytes apart. The other
 * columns become zeros. */
void fm_interleave(fulmen_type type, char *panel, int width, const char *from, ptrdiff_t stride,
                   int64_t blocks, int cols);

/* One column of a block, taken apart. A unit's bytes are in the file's order. */
typedef struct fm_block_fields {
    uint8_t units[2][2];
    uint8_t factors[FM_LARGEST_BLOCK / FM_INT8_BLOCK][2];
    uint32_t quads[FM_LARGEST_BLOCK / FM_INT8_BLOCK][FM_QUADS];
} fm_block_fields;

/* Reads one column of the block of a panel that starts at `from`, or with a width of 0, a block as
 * it lies in a file. Only Q4_0, Q8_0, Q4_K and Q6_K, which are those that GPUs take. */
void fm_read_fields(fulmen_type type, const char *from, int width, int col, fm_block_fields *to);

/* Decodes one column of the block of a panel that starts at `from`. */
void fm_decode_interleaved(fulmen_type type, const char *from, int width, int col, float *values);

#endif
