#include "guard/rounded.h"

#include "os/memory.h"

void *fm_round_call(const fm_call *call, fm_call *exact) {
    const fm_kernel *kernel = call->kernel;
    const int64_t m = call->product.m, k = call->product.k;
    const int64_t items = call->batch.a ? call->batch.count : 1;
    const ptrdiff_t row = k * (ptrdiff_t)sizeof(float);
    int64_t item_bytes = 0, bytes = 0;
    if (!fm_add_product(&item_bytes, m, row) || !fm_add_product(&bytes, items, item_bytes))
        return NULL;
    float *rounded = fm_allocate(bytes);
    if (!rounded) return NULL;
    for (int64_t item = 0; item < items; item++) {
        const fm_product p = fm_batch_item(&call->product, &call->batch, item);
        for (int64_t i = 0; i < m; i++) {
            const fm_operand from = fm_from(&p.a, i, 0);
            kernel->family->round_a(kernel, p.b.type, rounded + (item * m + i) * k, &from, k);
        }
    }
    *exact = *call;
    exact->product.a = (fm_operand){(char *)rounded, row, sizeof(float), FULMEN_F32, 0};
    exact->batch.a = call->batch.a ? item_bytes : 0;
    exact->kernel = kernel->unit->kernel;
    return rounded;
}
