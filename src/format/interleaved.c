#include "format/interleaved.h"

/* Four quads at a time, as little-endian words. */
typedef uint32_t words __attribute__((vector_size(16)));

#define NIBBLES 0x0f0f0f0fU
#define LOW_BITS 0x01010101U

/* The codes of 32 elements. */
typedef struct group {
    words first, second;
    uint8_t factors[2];
} group;

FM_INLINE words words_at(const uint8_t *bytes) {
    words x;
    memcpy(&x, bytes, sizeof x);
    return x;
}

/* The field at `shift` of each of 32 bytes, moved to bit `position`. */
FM_INLINE void add_field(group *g, const uint8_t *bytes, int shift, uint32_t mask, int position) {
    g->first |= (words_at(bytes) >> shift & mask) << position;
    g->second |= (words_at(bytes + 16) >> shift & mask) << position;
}

/* Bit i of `bits` as bit 4 of byte i. */
FM_INLINE words fifth_bits(uint32_t bits) {
    const words nibbles = (words){bits, bits >> 4, bits >> 8, bits >> 12} & 15;
    return ((nibbles | nibbles << 7 | nibbles << 14 | nibbles << 21) & LOW_BITS) << 4;
}

/* Q4_K and Q5_K pack eight pairs of 6-bit factors into 12 bytes. */
FM_INLINE uint8_t packed_factor(const uint8_t *bytes, int index, int which) {
    const uint8_t early = bytes[index % 4 + 4 * which];
    return index < 4 ? early & 63 : (bytes[index + 4] >> 4 * which & 15) | (early >> 6) << 4;
}

/* Q3_K packs sixteen 6-bit factors into 12 bytes. */
FM_INLINE uint8_t q3_k_factor(const uint8_t *bytes, ptrdiff_t index) {
    const int low = bytes[index % 8] >> index / 8 * 4 & 15;
    return (uint8_t)((low | (bytes[8 + index % 4] >> index / 4 * 2 & 3) << 4) - 32);
}

FM_INLINE uint8_t iq4_xs_factor(const uint8_t *bytes, ptrdiff_t index) {
    const int low = bytes[2 + index / 2] >> index % 2 * 4 & 15;
    return (uint8_t)((low | (bytes[index / 4] >> index % 4 * 2 & 3) << 4) - 32);
}

FM_INLINE void add_nibbles(group *g, const uint8_t *nibbles) {
    const words both = words_at(nibbles);
    g->first |= both & NIBBLES, g->second |= both >> 4 & NIBBLES;
}

/* blocks.c describes the blocks. */
FM_INLINE group read_group(fulmen_type type, const uint8_t *block, ptrdiff_t index) {
    const ptrdiff_t half = index / 4, quarter = index % 4;
    group g = {0};
    if (type == FULMEN_Q8_0) {
        g.first = words_at(block + 2), g.second = words_at(block + 18);
    } else if (fm_block_length(type) == FM_INT8_BLOCK) {
        const uint8_t *nibbles = block + fm_size_of(type) - sizeof(words);
        add_nibbles(&g, nibbles);
        if (fm_code_format_of(type).bits == 5) {
            uint32_t bits = 0;
            memcpy(&bits, nibbles - sizeof bits, sizeof bits);
            g.first |= fifth_bits(bits), g.second |= fifth_bits(bits >> 16);
        }
    } else if (type == FULMEN_IQ4_XS) {
        add_nibbles(&g, block + 8 + 16 * index);
        g.factors[0] = iq4_xs_factor(block + 2, index);
    } else if (type == FULMEN_Q2_K) {
        add_field(&g, block + 16 + 32 * half, 2 * (int)quarter, 3 * LOW_BITS, 0);
        memcpy(g.factors, block + 2 * index, 2);
    } else if (type == FULMEN_Q3_K) {
        add_field(&g, block + 32 + 32 * half, 2 * (int)quarter, 3 * LOW_BITS, 0);
        add_field(&g, block, (int)index, LOW_BITS, 2);
        g.factors[0] = q3_k_factor(block + 96, 2 * index);
        g.factors[1] = q3_k_factor(block + 96, 2 * index + 1);
    } else if (type == FULMEN_Q6_K) {
        add_field(&g, block + 64 * half + 32 * (quarter % 2), quarter < 2 ? 0 : 4, NIBBLES, 0);
        add_field(&g, block + 128 + 32 * half, 2 * (int)quarter, 3 * LOW_BITS, 4);
        memcpy(g.factors, block + 192 + 2 * index, 2);
    } else {
        const uint8_t *nibbles = block + (type == FULMEN_Q4_K ? 16 : 48);
        add_field(&g, nibbles + 32 * (index / 2), index % 2 ? 4 : 0, NIBBLES, 0);
        if (type == FULMEN_Q5_K) add_field(&g, block + 16, (int)index, LOW_BITS, 4);
        g.factors[0] = packed_factor(block + 4, (int)index, 0);
        g.factors[1] = packed_factor(block + 4, (int)index, 1);
    }
    return g;
}

FM_INLINE uint32_t shifted_up(uint32_t word, int shift) {
    return shift < 0 ? word >> -shift : word << shift;
}

/* The planes lie `stride` bytes apart. */
FM_INLINE void write_planes(char *to, ptrdiff_t stride, const group *g, int bits) {
    FM_UNROLL for (int plane = 0; plane < bits; plane++) {
        uint32_t word = 0;
        FM_UNROLL for (int q = 0; q < FM_QUADS; q++) {
            const fm_piece piece = fm_piece_of(bits, q, plane);
            const uint32_t quad = q < 4 ? g->first[q % 4] : g->second[q % 4];
            if (piece.mask) word |= shifted_up(quad & piece.mask, piece.shift);
        }
        memcpy(to + plane * stride, &word, sizeof word);
    }
}

FM_INLINE void read_planes(uint8_t *codes, const uint8_t *from, ptrdiff_t stride, int bits) {
    FM_UNROLL for (int q = 0; q < FM_QUADS; q++) {
        uint32_t quad = 0;
        FM_UNROLL for (int plane = 0; plane < bits; plane++) {
            const fm_piece piece = fm_piece_of(bits, q, plane);
            uint32_t word = 0;
            memcpy(&word, from + plane * stride, sizeof word);
            if (piece.mask) quad |= shifted_up(word, -piece.shift) & piece.mask;
        }
        memcpy(codes + (ptrdiff_t)4 * q, &quad, sizeof quad);
    }
}

/* Three types end with their units, and the others start with them. */
FM_INLINE const uint8_t *units_in(fulmen_type type, const uint8_t *block) {
    const bool are_last = type == FULMEN_Q2_K || type == FULMEN_Q3_K || type == FULMEN_Q6_K;
    return are_last ? block + fm_size_of(type) - fm_unit_bytes(fm_code_format_of(type)) : block;
}

FM_INLINE void interleave_as(fulmen_type type, char *panel, ptrdiff_t width, const char *from,
                             ptrdiff_t stride, int64_t blocks, int cols) {
    const fm_code_format f = fm_code_format_of(type);
    const ptrdiff_t step = width * fm_interleaved_bytes(type), unit_size = f.has_exponent ? 1 : 2;
    if (cols < width) memset(panel, 0, (size_t)(blocks * step));
    for (ptrdiff_t j = 0; j < cols; j++) {
        const uint8_t *block = (const uint8_t *)from + j * stride;
        for (char *to = panel; to < panel + blocks * step; block += fm_size_of(type)) {
            const uint8_t *units = units_in(type, block);
            memcpy(to + unit_size * j, units, (size_t)unit_size);
            if (f.has_minimums) {
                /* Q4_1 and Q5_1 add what the K types subtract. */
                const uint8_t min_unit[] = {units[2], units[3] ^ (f.factor_bytes ? 0 : 0x80)};
                memcpy(to + 2 * (width + j), min_unit, 2);
            }
            to += width * fm_unit_bytes(f);
            for (int index = 0; index < fm_block_length(type) / FM_INT8_BLOCK; index++) {
                const group g = read_group(type, block, index);
                for (int i = 0; i < f.factor_bytes; i++)
                    to[i * width + j] = (char)g.factors[i];
                write_planes(to + f.factor_bytes * width + 4 * j, 4 * width, &g, f.bits);
                to += width * fm_group_bytes(f);
            }
        }
    }
}

void fm_interleave(fulmen_type type, char *panel, int width, const char *from, ptrdiff_t stride,
                   int64_t blocks, int cols) {
#define INTERLEAVE(name)                                                                           \
    case FULMEN_##name:                                                                            \
        interleave_as(FULMEN_##name, panel, width, from, stride, blocks, cols);                    \
        break;
    switch (type) {
        FM_FOR_QUANTIZED(INTERLEAVE)
    default: break;
    }
}

FM_INLINE void read_fields_as(fulmen_type type, const uint8_t *at, ptrdiff_t width, ptrdiff_t j,
                              fm_block_fields *to) {
    const fm_code_format f = fm_code_format_of(type);
    for (ptrdiff_t i = 0; i < fm_unit_bytes(f) / 2; i++)
        memcpy(to->units[i], width ? at + 2 * (i * width + j) : units_in(type, at) + 2 * i, 2);
    for (ptrdiff_t index = 0; index < fm_block_length(type) / FM_INT8_BLOCK; index++) {
        if (width == 0) {
            const group g = read_group(type, at, index);
            memcpy(to->factors[index], g.factors, sizeof g.factors);
            memcpy(to->quads[index], &g.first, sizeof g.first);
            memcpy(to->quads[index] + 4, &g.second, sizeof g.second);
            continue;
        }
        const uint8_t *factors = at + width * (fm_unit_bytes(f) + index * fm_group_bytes(f));
        for (int i = 0; i < f.factor_bytes; i++)
            to->factors[index][i] = factors[i * width + j];
        read_planes((uint8_t *)to->quads[index], factors + f.factor_bytes * width + 4 * j,
                    4 * width, f.bits);
    }
}

void fm_read_fields(fulmen_type type, const char *from, int width, int col, fm_block_fields *to) {
    const uint8_t *at = (const uint8_t *)from;
    switch (type) {
    case FULMEN_Q4_0: read_fields_as(FULMEN_Q4_0, at, width, col, to); break;
    case FULMEN_Q8_0: read_fields_as(FULMEN_Q8_0, at, width, col, to); break;
    case FULMEN_Q4_K: read_fields_as(FULMEN_Q4_K, at, width, col, to); break;
    default: read_fields_as(FULMEN_Q6_K, at, width, col, to); break;
    }
}

static float half_at(const uint8_t *bytes) {
    return fm_decode_f16((uint16_t)(bytes[0] | bytes[1] << 8));
}

FM_INLINE float level_of(fm_code_format f, uint8_t code) {
    return (float)(f.levels ? f.levels[code] : (int8_t)(code - f.offset));
}

FM_INLINE void decode_as(fulmen_type type, const uint8_t *at, ptrdiff_t width, ptrdiff_t j,
                         float *values) {
    const fm_code_format f = fm_code_format_of(type);
    const int length = FM_INT8_BLOCK / f.parts;
    const float unit = f.has_exponent ? fm_decode_fp4_step(at[j]) : half_at(at + 2 * j);
    const float min_unit = f.has_minimums ? half_at(at + 2 * (width + j)) : 0;
    at += width * fm_unit_bytes(f);
    for (int64_t left = fm_block_length(type); left > 0; left -= FM_INT8_BLOCK) {
        uint8_t codes[FM_INT8_BLOCK];
        read_planes(codes, at + f.factor_bytes * width + 4 * j, 4 * width, f.bits);
        for (int part = 0; part < f.parts; part++) {
            int steps = f.factor_bytes ? (int8_t)at[part * width + j] : 1, minimums = 1;
            if (f.has_minimums && f.parts == 2)
                minimums = steps >> 4 & 15, steps &= 15;
            else if (f.has_minimums && f.factor_bytes)
                minimums = at[width + j];
            const float step = unit * (float)steps, minimum = min_unit * (float)minimums;
            for (int i = 0; i < length; i++)
                *values++ = step * level_of(f, codes[part * length + i]) - minimum;
        }
        at += width * fm_group_bytes(f);
    }
}

void fm_decode_interleaved(fulmen_type type, const char *from, int width, int col, float *values) {
#define DECODE(name)                                                                               \
    case FULMEN_##name: decode_as(FULMEN_##name, (const uint8_t *)from, width, col, values); break;
    switch (type) {
        FM_FOR_QUANTIZED(DECODE)
    default: break;
    }
}
