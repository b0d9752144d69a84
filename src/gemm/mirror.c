#include "gemm/mirror.h"

#include "gemm/part.h"

enum {
    SQUARE = 16, /* whole cache lines, whichever way it is read */
    BAND = 64,   /* rows in one task */
    ELEMENTS_PER_THREAD = 1 << 16
};

bool fm_has_symmetric_c(const fm_call *call) {
    const int64_t n = call->product.n;
    const bool is_f32 = call->product.c.type == FULMEN_F32;
    for (int64_t item = 0; item < call->batch.count; item++) {
        const fm_operand c = fm_batch_item(&call->product, &call->batch, item).c;
        for (int64_t left = 0; left < n; left += SQUARE) {
            for (int64_t i = left; i < n; i++) {
                for (int64_t j = left; j < fm_min(left + SQUARE, i); j++) {
                    const char *x = fm_element(&c, i, j), *y = fm_element(&c, j, i);
                    if (is_f32 ? memcmp(x, y, 4) != 0 : memcmp(x, y, 8) != 0) return false;
                }
            }
        }
    }
    return true;
}

/* Fills in the rows × cols from (i, j) on, which lie above the diagonal. */
static void reflect(const fm_vector_unit *unit, const fm_operand *c, int64_t i, int64_t j,
                    int64_t rows, int64_t cols) {
    const fm_operand to = fm_from(c, i, j), below = fm_from(c, j, i), from = fm_transposed(&below);
    if (rows && cols) unit->copy(&to, &from, rows, cols);
}

static void reflect_diagonal(const fm_operand *c, int64_t first, int64_t end) {
    for (int64_t i = first; i < end; i++) {
        for (int64_t j = i + 1; j < end; j++) {
            if (c->type == FULMEN_F32)
                memcpy(fm_element(c, i, j), fm_element(c, j, i), 4);
            else
                memcpy(fm_element(c, i, j), fm_element(c, j, i), 8);
        }
    }
}

typedef struct job {
    const fm_call *call;
    int64_t bands; /* in each C */
} job;

static void mirror_band(const void *argument, int64_t index, int thread) {
    (void)thread;
    const job *at = argument;
    const fm_call *call = at->call;
    const fm_vector_unit *unit = call->kernel->unit;
    const fm_operand c = fm_batch_item(&call->product, &call->batch, index / at->bands).c;
    const int64_t n = call->product.n, top = index % at->bands * BAND, end = fm_min(top + BAND, n);
    for (int64_t i = top; i < end; i += unit->lanes) {
        const int64_t next = fm_min(i + unit->lanes, end);
        reflect_diagonal(&c, i, next);
        reflect(unit, &c, i, next, next - i, end - next);
    }
    reflect(unit, &c, top, end, end - top, n - end);
}

static void finish_band(const void *argument, int64_t index, int thread) {
    (void)thread;
    const job *at = argument;
    const fm_call *call = at->call;
    const fm_operand c = fm_batch_item(&call->product, &call->batch, index / at->bands).c;
    const fm_range rows = fm_range_from(index % at->bands * BAND, BAND, call->product.m);
    const fm_operand band = fm_from(&c, rows.first, 0);
    fm_finish(call->kernel->unit, &band, &call->epilogue, rows.count, call->product.n);
}

void fm_mirror(const fm_call *triangle, const fm_call *whole) {
    const int64_t n = whole->product.n, count = whole->batch.count, bands = fm_ceil_div(n, BAND);
    fm_team team = whole->team;
    team.threads = (int)fm_clamp(n * n * count / ELEMENTS_PER_THREAD, 1, team.threads);
    team.is_brief = true; /* the product has just woken the threads that are worth having */
    fm_parallel_for(&team, bands * count, mirror_band, &(job){triangle, bands});
    if (fm_has_epilogue(&whole->epilogue))
        fm_parallel_for(&team, bands * count, finish_band, &(job){whole, bands});
}
