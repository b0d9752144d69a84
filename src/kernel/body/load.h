/* Loads of any stored type, and the update of C, over an instruction set's vector operations. */
#ifndef FM_KERNEL_BODY_LOAD_H
#define FM_KERNEL_BODY_LOAD_H

#include "base/arith.h"
#include "kernel/kernel.h"

enum { ELEM = sizeof(elem), VECTOR = sizeof(vec) };
enum { LANES_SHIFT = (LANES >= 2) + (LANES >= 4) + (LANES >= 8) + (LANES >= 16) };

/* A piece is at least what one step of any tile reads of B, so prefetching can keep up. */
enum { PIECE_SHIFT = VECTOR == 64 ? 8 : VECTOR == 32 ? 7 : 6, PIECE = 1 << PIECE_SHIFT };

FM_INLINE elem load_scalar(const char *from, fulmen_type type) {
    if (type == FULMEN_F16) return fm_decode_f16(*(const uint16_t *)from);
    if (type == FULMEN_BF16) return fm_decode_bf16(*(const uint16_t *)from);
    return *(const elem *)from;
}

/* One lane of vec_fma. */
FM_INLINE elem scalar_fma(elem a, elem b, elem c) {
#if defined(LACKS_FMA)
    return a * b + c;
#elif ELEM_BITS == 32
    return __builtin_fmaf(a, b, c);
#else
    return __builtin_fma(a, b, c);
#endif
}

FM_INLINE vec load_whole(const char *from, fulmen_type type) {
#if ELEM_BITS == 32
    if (type == FULMEN_F16) return vec_from_f16(halves_load(from));
    if (type == FULMEN_BF16) return vec_from_bf16(halves_load(from));
#endif
    (void)type;
    return vec_load(from);
}

FM_INLINE vec load_part(const char *from, fulmen_type type, part lanes) {
#if ELEM_BITS == 32
    if (type == FULMEN_F16) return vec_from_f16(halves_load_part(from, lanes));
    if (type == FULMEN_BF16) return vec_from_bf16(halves_load_part(from, lanes));
#endif
    (void)type;
    return vec_load_part(from, lanes);
}

FM_INLINE vec load(const char *from, fulmen_type type, bool is_part, part lanes) {
    return is_part ? load_part(from, type, lanes) : load_whole(from, type);
}

/* Where lanes are columns of C, those beyond its edge are idle. As zeros they would raise the
 * invalid flag against an infinity, so they hold quiet NaNs, which raise nothing. Where the CPU
 * allows, only the sums do, which costs nothing in the loop over k. */
FM_INLINE vec load_columns(const char *from, fulmen_type type, bool is_part, part lanes) {
    const vec x = load(from, type, is_part, lanes);
    return is_part && !NAN_SUM_IS_QUIET ? vec_mute(x, lanes) : x;
}

FM_INLINE vec empty_sum(bool is_part, part lanes) {
    return is_part ? vec_mute(vec_splat(0), lanes) : vec_splat(0);
}

FM_INLINE void store(char *to, vec x, bool is_part, part lanes) {
    if (is_part)
        vec_store_part(to, x, lanes);
    else
        vec_store(to, x);
}

/* y = scaled + beta·y, where `scaled` has NaNs in any idle lanes. */
FM_INLINE void put_vector(char *y, vec scaled, bool reads_y, elem beta, bool is_part, part lanes) {
    if (reads_y)
        scaled = vec_fma(vec_splat(beta), load_columns(y, ELEM_TYPE, is_part, lanes), scaled);
    store(y, scaled, is_part, lanes);
}

/* How a row of some vectors ends. Either its last vector is masked, or that is moved back to end
 * where the row does, and so repeats some columns. A row that is shorter than one vector is then
 * two pieces, which overlap in the same way. Repeated lanes get the same bits, so no mask is
 * needed.
 */
typedef struct row_end {
    part lanes;
    bool is_masked; /* a constant, as is `piece` */
    int piece;      /* or 0; the columns in the vector or piece that is moved back */
    ptrdiff_t back; /* the column in which that starts */
} row_end;

FM_INLINE vec load_in_row(const char *row, int v, int vectors, fulmen_type type, row_end end) {
    const ptrdiff_t size = fm_size_of(type);
    if (v < vectors - 1 || !end.piece)
        return load_columns(row + v * size * LANES, type, end.is_masked && v == vectors - 1,
                            end.lanes);
#if !defined(HAS_MASKS)
    if (end.piece < LANES) return vec_load_pieces(row, row + end.back * ELEM, end.piece * ELEM);
#endif
    return load_whole(row + end.back * size, type);
}

FM_INLINE void store_in_row(char *row, vec x, int v, int vectors, row_end end) {
    if (v < vectors - 1 || !end.piece)
        store(row + (ptrdiff_t)v * VECTOR, x, end.is_masked && v == vectors - 1, end.lanes);
#if !defined(HAS_MASKS)
    else if (end.piece < LANES)
        vec_store_pieces(row, row + end.back * ELEM, x, end.piece * ELEM);
#endif
    else
        vec_store(row + end.back * ELEM, x);
}

/* C = alpha·sums + beta·C. All of C is read before any is written, since vectors may overlap. */
FM_INLINE void update_rows(const fm_product *p, char *c, vec *sums, int rows, int vectors,
                           row_end end) {
    const ptrdiff_t c_row = p->c.row;
    if (p->alpha != 1) {
        const vec alpha = vec_splat((elem)p->alpha);
        FM_UNROLL for (int s = 0; s < rows * vectors; s++) sums[s] *= alpha;
    }
    if (p->beta != 0) {
        const vec beta = vec_splat((elem)p->beta);
        const char *row = c;
        FM_UNROLL for (int i = 0; i < rows; i++) {
            FM_UNROLL for (int v = 0; v < vectors; v++) {
                vec old = load_in_row(row, v, vectors, ELEM_TYPE, end);
                sums[i * vectors + v] = vec_fma(beta, old, sums[i * vectors + v]);
            }
            row += c_row;
            FM_OPAQUE(row);
        }
    }
    FM_UNROLL for (int i = 0; i < rows; i++) {
        FM_UNROLL for (int v = 0; v < vectors; v++) {
            store_in_row(c, sums[i * vectors + v], v, vectors, end);
        }
        c += c_row;
        FM_OPAQUE(c);
    }
}

/* The same for a tile whose last vector in each row may be masked. */
FM_INLINE void update_tile(const fm_product *p, char *c, vec *sums, int rows, int vectors,
                           bool is_ragged, part last) {
    update_rows(p, c, sums, rows, vectors, (row_end){last, is_ragged, 0, 0});
}

/* The same for one vector, of which only the first `cols` lanes count if those are fewer. */
FM_INLINE void update_vector(const fm_product *p, char *c, vec sum, int64_t cols) {
    const part lanes = part_of((int)fm_min(cols, LANES));
    sum = vec_mute(sum, lanes);
    update_tile(p, c, &sum, 1, 1, true, lanes);
}

#endif
