#include "guard/block.h"

fm_source fm_source_of_b(const fm_inspection *in) {
    return (fm_source){in->product.b, in->product.k, in->product.n, !fm_has_plain_b(in->call)};
}

static bool reads_by_columns(const fm_source *s) {
    if (s->needs_unpacking) return fm_is_quantized(s->x.type);
    if (!fm_has_dense_cols(&s->x, s->rows)) return false;
    return s->rows > 1 && (s->rows > s->cols || !fm_has_dense_rows(&s->x, s->cols));
}

bool fm_is_staged(const fm_source *s) {
    if (s->needs_unpacking || fm_summed_as(s->x.type) != s->x.type) return true;
    return !reads_by_columns(s) && !fm_has_dense_rows(&s->x, s->cols);
}

static void stage_row(const fm_inspection *in, void *to, const fm_operand *row, int64_t cols) {
    if (row->type == FULMEN_F64) {
        for (int64_t j = 0; j < cols; j++)
            ((double *)to)[j] = fm_value_at(row, 0, j);
    } else if (row->type != FULMEN_F32 && fm_has_dense_rows(row, cols)) {
        in->unit->widen(to, (const uint16_t *)row->data, cols, row->type);
    } else {
        for (int64_t j = 0; j < cols; j++)
            ((float *)to)[j] = (float)fm_value_at(row, 0, j);
    }
}

fm_dense_block fm_read_block(const fm_inspection *in, int thread, const fm_source *source,
                             int64_t i, int64_t j, int64_t side) {
    const int64_t rows = fm_min(side, source->rows - i), cols = fm_min(side, source->cols - j);
    const bool turns = reads_by_columns(source);
    fm_dense_block block = {.rows = turns ? cols : rows, .cols = turns ? rows : cols, turns};
    fm_operand from = {0};
    if (!source->needs_unpacking) {
        from = fm_from(&source->x, i, j);
        block.x = from = turns ? fm_transposed(&from) : from;
        if (!fm_is_staged(source)) return block;
    }
    const fulmen_type type = in->product.c.type;
    block.x = (fm_operand){in->stages + thread * in->stage_bytes, block.cols * fm_size_of(type),
                           fm_size_of(type), type, 0};
    if (source->needs_unpacking) {
        const fm_operand to = turns ? fm_transposed(&block.x) : block.x;
        fm_unpack_b(in->call, &source->x, i, j, rows, cols, &to);
        return block;
    }
    for (int64_t r = 0; r < block.rows; r++) {
        const fm_operand row = fm_from(&from, r, 0);
        stage_row(in, fm_element(&block.x, r, 0), &row, block.cols);
    }
    return block;
}

void fm_weigh_block(const fm_inspection *in, const fm_dense_block *block,
                    const fm_weighing *of_rows, const fm_weighing *of_cols,
                    fm_rough_scratch *rough) {
    const fm_weighing *across = block->is_transposed ? of_cols : of_rows;
    const fm_weighing *down = block->is_transposed ? of_rows : of_cols;
    if (rough)
        in->unit->weigh_roughly(&block->x, block->rows, block->cols, across, down, rough);
    else
        in->unit->weigh(&block->x, block->rows, block->cols, across, down);
}
