#include "guard/triangle.h"

#include "base/error.h"
#include "os/memory.h"

enum { BAND = 32 }; /* rows copied together, so that their mirror image fills whole cache lines */

typedef struct mirror {
    const fm_call *call;
    fm_operand copy;
    fm_guarded_fn *run;
    const void *context;
} mirror;

FM_INLINE void fill_as(const mirror *m, size_t size) {
    const fm_product *p = &m->call->product;
    const fm_operand lower = m->call->half == FM_LOWER ? p->c : fm_transposed(&p->c);
    for (int64_t band = 0; band < p->n; band += BAND) {
        const int64_t end = fm_min(band + BAND, p->n);
        for (int64_t j = 0; j < end; j++) {
            for (int64_t i = fm_max(band, j); i < end; i++) {
                memcpy(fm_element(&m->copy, i, j), fm_element(&lower, i, j), size);
                memcpy(fm_element(&m->copy, j, i), fm_element(&lower, i, j), size);
            }
        }
    }
}

static void fill(const mirror *m) {
    if (m->copy.type == FULMEN_F32)
        fill_as(m, sizeof(float));
    else
        fill_as(m, sizeof(double));
}

static fulmen_status run_and_mirror(const void *context, fm_author *author) {
    const mirror *m = context;
    const fulmen_status status = m->run(m->context, author);
    fill(m);
    return status;
}

fulmen_status fm_guard_triangle(const fm_call *call, const fulmen_options *options,
                                fm_guarded_fn *run, const void *context,
                                fulmen_guard_report *report) {
    const fm_product *p = &call->product;
    const ptrdiff_t size = fm_size_of(p->c.type);
    int64_t bytes = 0;
    char *memory = fm_add_product(&bytes, p->n, p->n * size) ? fm_allocate(bytes) : NULL;
    if (!memory)
        return FM_FAIL(FULMEN_OUT_OF_MEMORY, "the guard cannot get memory for a copy of c");
    const mirror m = {call, {memory, p->n * size, size, p->c.type, 0}, run, context};
    fm_call whole = *call;
    whole.half = FM_BOTH_HALVES, whole.product.c = m.copy;
    if (p->beta != 0) fill(&m);
    const fulmen_status status = fm_guard(&whole, options, NULL, run_and_mirror, &m, report);
    fm_free(memory);
    return status;
}
