#include "batches.h"

void add_axis(batches *work, batch_axis axis) {
    if (axis.count == 1) return;
    if (work->axis_count) {
        const batch_axis *outer = &work->axes[work->axis_count - 1];
        if (outer->a == axis.a * axis.count && outer->b == axis.b * axis.count &&
            outer->c == axis.c * axis.count) {
            axis.count *= outer->count;
            work->axis_count--;
        }
    }
    work->axes[work->axis_count++] = axis;
}

/* Products that share B, and whose rows follow on from each other, are one taller product. */
static void fold_into_rows(batches *work) {
    const batch_axis *inner = &work->axes[work->axis_count - 1];
    const int64_t rows = work->c.rows;
    if (inner->b) return;
    if (rows == 1)
        work->a.row_stride = inner->a, work->c.row_stride = inner->c;
    else if (inner->a != rows * work->a.row_stride || inner->c != rows * work->c.row_stride)
        return;
    work->a.rows = work->c.rows = rows * inner->count;
    work->axis_count--;
}

static void advance(fulmen_matrix *view, int64_t elements) {
    static const int8_t sizes[] = {
        [FULMEN_F64] = 8, [FULMEN_F32] = 4, [FULMEN_F16] = 2,   [FULMEN_S32] = 4,
        [FULMEN_U8] = 1,  [FULMEN_S8] = 1,  [FULMEN_CF64] = 16, [FULMEN_CF32] = 8};
    if (elements) view->data = (char *)view->data + elements * sizes[view->type];
}

/* Call number `call` covers the axis `whole`, at one index of each other axis. */
static fulmen_status run_call(const batches *work, int whole, int64_t call,
                              const fulmen_options *options, int64_t *position) {
    fulmen_matrix a = work->a, b = work->b, c = work->c;
    int64_t first = 0, step = 0, inside = c.rows * c.cols;
    for (int i = work->axis_count - 1; i >= 0; i--) {
        const batch_axis *axis = &work->axes[i];
        if (i == whole) {
            step = inside;
        } else {
            const int64_t index = call % axis->count;
            call /= axis->count;
            advance(&a, index * axis->a), advance(&b, index * axis->b),
                advance(&c, index * axis->c);
            first += index * inside;
        }
        inside *= axis->count;
    }
    const fulmen_status status =
        fulmen_matmul(work->alpha, &a, options->packed_b ? NULL : &b, work->beta, &c, options);
    const fulmen_guard_report *report = options->guard_report;
    if (status == FULMEN_WRONG_RESULT)
        *position = first + report->batch_index * step + report->row * c.cols + report->col;
    return status;
}

fulmen_status run_batches(batches *work, fulmen_options *options, int64_t *position) {
    if (work->axis_count) fold_into_rows(work);
    if (!work->axis_count) return run_call(work, 0, 0, options, position);

    int longest = 0;
    for (int i = 1; i < work->axis_count; i++)
        if (work->axes[i].count >= work->axes[longest].count) longest = i;
    int64_t calls = 1;
    for (int i = 0; i < work->axis_count; i++)
        if (i != longest) calls *= work->axes[i].count;
    const batch_axis *axis = &work->axes[longest];
    options->batch = axis->count;
    options->batch_stride_a = axis->a;
    options->batch_stride_b = axis->b;
    options->batch_stride_c = axis->c;

    fulmen_status status = FULMEN_OK;
    for (int64_t call = 0; call < calls && status == FULMEN_OK; call++)
        status = run_call(work, longest, call, options, position);
    return status;
}
