#include "guard/integer_reference.h"

#include "guard/reference.h"
#include "kernel/family/integer.h"

int32_t fm_integer_sum(const fm_product *p, const fm_epilogue *e, int64_t i, int64_t j) {
    if (!fm_steps_of(p)) return 0;
    const fm_integer_column column = fm_integer_column_of(&p->b, j);
    const int zero_point = fm_zero_point_of_b(e, j);
    int32_t sum = 0;
    for (int64_t step = 0; step < p->k; step++)
        sum += fm_centred_a(&p->a, e, i, step) * (fm_integer_at(column, step) - zero_point);
    return sum;
}

void fm_integer_reference(const fm_call *call) {
    const fm_epilogue *e = &call->epilogue;
    for (int64_t item = 0; item < call->batch.count; item++) {
        const fm_product p = fm_batch_item(&call->product, &call->batch, item);
        for (int64_t i = 0; i < p.m; i++) {
            for (int64_t j = 0; j < p.n; j++) {
                const int32_t sum = fm_integer_sum(&p, e, i, j);
                if (p.c.type == FULMEN_S32)
                    *(uint32_t *)fm_element(&p.c, i, j) = fm_wrapped_sum(&p, e, i, j, sum);
                else
                    *(float *)fm_element(&p.c, i, j) = fm_scaled_sum(&p, e, i, j, sum);
            }
        }
    }
    if (e->activation == FULMEN_IDENTITY) return;
    const fm_product *p = &call->product;
    fm_reference_gemm(&(fm_call){.product = {.m = p->m, .n = p->n, .c = p->c, .beta = 1},
                                 .epilogue.activation = e->activation,
                                 .batch = {.count = call->batch.count, .c = call->batch.c}});
}
