#include "kernel/family/structured.h"

#include "base/arith.h"

enum { DIAGONAL_SIDE = 8, ROWS_AT_ONCE = 8 };

static fm_operand as_complex(const fm_operand *reals, fulmen_type type) {
    return (fm_operand){reals->data, reals->row, fm_size_of(type), type, 0};
}

/* Copies a block that lies on one side of the diagonal. */
static void copy_side(const fm_vector_unit *unit, const fm_operand *to,
                      const fm_source_matrix *from, int64_t i, int64_t j, int64_t rows,
                      int64_t cols, bool is_mirrored) {
    const fm_operand mirror = fm_transposed(&from->matrix);
    const fm_operand block = fm_from(is_mirrored ? &mirror : &from->matrix, i, j);
    fm_copy(unit, to, &block, rows, cols, is_mirrored && from->reading.is_hermitian);
}

/* A small block that the diagonal crosses, row by row. */
static void copy_crossed(const fm_vector_unit *unit, const fm_operand *to,
                         const fm_source_matrix *from, int64_t i, int64_t j, int64_t rows,
                         int64_t cols) {
    const bool is_lower = from->reading.stored == FM_LOWER;
    const size_t part = (size_t)fm_size_of(unit->type);
    for (int64_t row = 0; row < rows; row++) {
        const int64_t diagonal = i + row - j, left = fm_clamp(diagonal + is_lower, 0, cols);
        const fm_operand first = fm_from(to, row, 0), second = fm_from(to, row, left);
        if (left) copy_side(unit, &first, from, i + row, j, 1, left, !is_lower);
        if (left < cols)
            copy_side(unit, &second, from, i + row, j + left, 1, cols - left, is_lower);
        if (from->reading.is_hermitian && diagonal >= 0 && diagonal < cols)
            memset(fm_element(to, row, diagonal) + part, 0, part);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): each level halves the block
void fm_fill_block(const fm_vector_unit *unit, const fm_operand *to, const fm_source_matrix *from,
                   int64_t i, int64_t j, int64_t rows, int64_t cols) {
    const fm_half stored = from->reading.stored;
    const bool is_below = i >= j + cols, is_above = j >= i + rows;
    if (!stored || is_below || is_above) {
        copy_side(unit, to, from, i, j, rows, cols, stored == (is_below ? FM_UPPER : FM_LOWER));
    } else if (rows <= DIAGONAL_SIDE && cols <= DIAGONAL_SIDE) {
        copy_crossed(unit, to, from, i, j, rows, cols);
    } else {
        const int64_t half = fm_align(fm_max(rows, cols) / 2, DIAGONAL_SIDE);
        const int64_t down = rows > cols ? half : 0, across = rows > cols ? 0 : half;
        const fm_operand rest = fm_from(to, down, across);
        fm_fill_block(unit, to, from, i, j, down ? down : rows, across ? across : cols);
        fm_fill_block(unit, &rest, from, i + down, j + across, rows - down, cols - across);
    }
}

void fm_expand_block(const fm_vector_unit *unit, const fm_operand *to, const fm_source_matrix *from,
                     int64_t i, int64_t j, int64_t rows, int64_t cols, const fm_expansion *how) {
    fm_operand values = fm_from(&from->matrix, i, j);
    if (from->reading.stored || !fm_has_dense_rows(&values, cols)) {
        values = as_complex(to, values.type), values.row *= 2;
        fm_fill_block(unit, &values, from, i, j, rows, cols);
    }
    unit->loops[1].expand(to, &values, rows, cols, how);
}

/* The driver names a block by its address alone. */
typedef struct place {
    fm_source_matrix source;
    int64_t i, j;
} place;

/* A symmetric matrix comes from BLAS, so one stride is an element and the other spans a line. */
static place place_of(const fm_source_matrix *source, const fm_operand *block) {
    place at = {*source, 0, 0};
    const fm_operand *x = &source->matrix;
    if (!source->reading.stored) {
        at.source.matrix.data = block->data;
        return at;
    }
    const ptrdiff_t offset = block->data - x->data, line = fm_max(x->row, x->col);
    const int64_t major = offset / line, minor = offset % line / fm_size_of(x->type);
    at.i = x->row > x->col ? major : minor, at.j = x->row > x->col ? minor : major;
    return at;
}

static fm_operand rows_of_a(const fm_kernel *kernel, fulmen_type b_type, int64_t m, int64_t k) {
    return kernel->unit->kernel->family->a[FM_OUTER]->layout(kernel, b_type, m, k);
}

static fm_operand panels_of_b(const fm_kernel *kernel, fulmen_type b_type, int64_t k, int64_t n) {
    return kernel->unit->kernel->family->b[FM_OUTER]->layout(kernel, b_type, k, n);
}

static void pack_a(const fm_kernel *kernel, fulmen_type b_type, const fm_operand *to,
                   const fm_operand *from, int64_t m, int64_t k) {
    (void)b_type;
    const fm_structured_kernel *made = kernel->family_ops;
    const place at = place_of(&made->a, from);
    const fulmen_type type = at.source.matrix.type;
    const fm_operand rows = as_complex(to, type);
    fm_fill_block(kernel->unit, &rows, &at.source, at.i, at.j, m, k >> fm_is_complex(type));
}

static void pack_b(const fm_kernel *kernel, fulmen_type b_type, const fm_operand *to,
                   const fm_operand *from, int64_t k, int64_t n) {
    (void)b_type;
    const fm_structured_kernel *made = kernel->family_ops;
    const place at = place_of(&made->b, from);
    const fm_operand *b = &at.source.matrix;
    const int shift = fm_is_complex(b->type);
    /* Read the source in the order in which it lies in memory. */
    const bool runs_across = !at.source.reading.stored && fm_abs(b->col) < fm_abs(b->row);
    const int64_t band = runs_across ? ROWS_AT_ONCE << shift : k;
    for (int64_t i = 0; i < k; i += band) {
        for (int64_t j = 0; j < n; j += to->panel) {
            const fm_operand panel = fm_plain_from(to, i, j);
            const int64_t row = at.i + (i >> shift), rows = fm_min(band, k - i) >> shift;
            const int64_t col = at.j + (j >> shift), cols = fm_min(to->panel, n - j) >> shift;
            if (shift)
                fm_expand_block(kernel->unit, &panel, &at.source, row, col, rows, cols,
                                &made->expansion);
            else
                fm_fill_block(kernel->unit, &panel, &at.source, row, col, rows, cols);
        }
    }
}

static const fm_packer packer_of_a = {FM_PACKED_ONLY, rows_of_a, pack_a};
static const fm_packer packer_of_b = {FM_PACKED_ONLY, panels_of_b, pack_b};

/* A complex operand as the driver is to see it. Half a stride leads to no element, but the driver
 * cuts n and k only at even places. */
static fm_operand halved(const fm_operand *x, bool halves_rows) {
    return (fm_operand){x->data, halves_rows ? x->row / 2 : x->row, x->col / 2,
                        fm_real_type(x->type), 0};
}

fm_product fm_make_structured_kernel(fm_structured_kernel *made, const fm_kernel *base,
                                     const fm_product *p, const fm_structure *structure) {
    const bool is_complex = fm_is_complex(p->c.type);
    const bool packs_a = structure->a.stored || (is_complex && !fm_has_dense_rows(&p->a, p->k));
    made->kernel = *base, made->family = *base->family;
    made->kernel.family = &made->family, made->kernel.family_ops = made;
    made->family.k_granule = 2;
    made->a = (fm_source_matrix){p->a, structure->a};
    made->b = (fm_source_matrix){p->b, structure->b};
    if (packs_a) made->family.a[FM_OUTER] = &packer_of_a;
    if (is_complex || structure->b.stored) made->family.b[FM_OUTER] = &packer_of_b;
    if (!is_complex) return *p;
    return (fm_product){p->m,
                        2 * p->n,
                        2 * p->k,
                        packs_a ? halved(&p->a, false) : fm_as_reals(&p->a),
                        halved(&p->b, true),
                        fm_as_reals(&p->c),
                        fm_choose_expansion(p->alpha, structure, &made->expansion),
                        p->beta};
}
