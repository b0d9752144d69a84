#include "gemm/direct.h"

#include "gemm/cover.h"
#include "gemm/diagonal.h"
#include "gemm/workspace.h"
#include "plan/restate.h"

#include <assert.h>
#include <stdalign.h>

enum { STACK_BYTES = 12 << 10 }; /* larger copies go to a workspace */

/* Each copy has dense rows, but B's has dense columns for tiles that run along k. */
FM_INLINE int64_t bytes_of_copy(const fm_product *p, int64_t rows, int64_t cols) {
    return rows * fm_rows_layout(p->c.type, cols).row;
}

FM_INLINE int64_t bytes_of_copies(fm_direct_plan plan, const fm_product *p) {
    const int64_t of_b =
        fm_runs_along_k(plan.form) ? bytes_of_copy(p, p->n, p->k) : bytes_of_copy(p, p->k, p->n);
    return (plan.packs_a ? bytes_of_copy(p, p->m, p->k) : 0) + (plan.packs_b ? of_b : 0) +
           (plan.buffers_c ? bytes_of_copy(p, p->m, p->n) : 0);
}

int64_t fm_direct_bytes(fm_direct_plan plan, const fm_product *p) {
    return bytes_of_copies(plan, p);
}

/* Takes room for a copy from the scratch memory. */
FM_INLINE fm_operand take_rows(char **scratch, const fm_product *p, int64_t rows, int64_t cols) {
    const fm_operand copy = fm_placed(fm_rows_layout(p->c.type, cols), *scratch);
    *scratch += rows * copy.row;
    return copy;
}

FM_INLINE void copy(const fm_kernel *kernel, const fm_operand *to, const fm_operand *from,
                    int64_t rows, int64_t cols, fm_meter *meter, fulmen_part part) {
    const int64_t start = fm_start(meter);
    if (FM_UNLIKELY(from->panel))
        fm_decode_columns(kernel->unit, to, from, 0, 0, rows, cols);
    else
        kernel->unit->copy(to, from, rows, cols);
    fm_stop_copy(meter, part, start, from, rows, cols);
}

/* `epilogue` may be NULL. */
FM_INLINE void run_tiles(const fm_kernel *kernel, fm_tile_form form, const fm_product *p,
                         fm_triangle wanted, const fm_epilogue *epilogue, fm_meter *meter) {
    assert(fm_reads_a(kernel, form, p) && fm_reads_b(kernel, form, p) && fm_writes_c(form, p));
    const int64_t start = fm_start(meter);
    if (wanted.half)
        fm_cover_triangle(kernel, form, p, wanted);
    else
        fm_cover(kernel->tilings[form][p->b.type], p);
    if (epilogue && fm_has_epilogue(epilogue)) fm_finish(kernel->unit, &p->c, epilogue, p->m, p->n);
    if (FM_UNLIKELY(meter)) fm_add_flat(meter, start, p);
}

FM_INLINE void run_on_copies(const fm_kernel *kernel, fm_direct_plan plan, const fm_product *given,
                             fm_triangle wanted, const fm_epilogue *epilogue, char *scratch,
                             fm_meter *meter) {
    fm_product p = *given;
    if (plan.packs_a) {
        p.a = take_rows(&scratch, &p, p.m, p.k);
        copy(kernel, &p.a, &given->a, p.m, p.k, meter, FULMEN_PART_PACK_A);
    }
    if (plan.packs_b && fm_runs_along_k(plan.form)) {
        const fm_operand columns = take_rows(&scratch, &p, p.n, p.k);
        p.b = fm_transposed(&columns);
    } else if (plan.packs_b) {
        p.b = take_rows(&scratch, &p, p.k, p.n);
    }
    if (plan.packs_b) copy(kernel, &p.b, &given->b, p.k, p.n, meter, FULMEN_PART_PACK_B);
    if (plan.buffers_c) {
        p.c = take_rows(&scratch, &p, p.m, p.n);
        if (p.beta != 0) copy(kernel, &p.c, &given->c, p.m, p.n, meter, FULMEN_PART_COPY_C);
    }
    run_tiles(kernel, plan.form, &p, wanted, epilogue, meter);
    if (plan.buffers_c) copy(kernel, &given->c, &p.c, p.m, p.n, meter, FULMEN_PART_COPY_C);
}

void fm_run_direct(const fm_kernel *kernel, fm_direct_plan plan, const fm_part *part, char *scratch,
                   fm_meter *meter) {
    const fm_product *p = &part->product;
    const int64_t start = fm_start(meter);
    if (fm_has_copies(plan))
        run_on_copies(kernel, plan, p, part->wanted, &part->epilogue, scratch, meter);
    else
        run_tiles(kernel, plan.form, p, part->wanted, &part->epilogue, meter);
    fm_stop_block(meter, FULMEN_PART_L3, start, p, p->m, p->n);
}

/* Runs p and then the tail, if there is one. It is not inlined, so that only the calls that copy
 * have its buffer on their stack. Returns false, with C untouched, if it cannot get memory. */
FM_NOINLINE static bool run_with_scratch(const fm_kernel *kernel, fm_direct_plan plan,
                                         const fm_product *p, fm_half half, const fm_product *tail,
                                         fm_direct_plan of_tail) {
    alignas(FM_CACHE_LINE) char on_stack[STACK_BYTES];
    const int64_t bytes =
        fm_max(bytes_of_copies(plan, p), tail ? bytes_of_copies(of_tail, tail) : 0);
    char *scratch = bytes <= STACK_BYTES ? on_stack : fm_take_workspace(bytes);
    if (!scratch) return false;
    run_on_copies(kernel, plan, p, (fm_triangle){.half = half}, NULL, scratch, NULL);
    if (tail) run_on_copies(kernel, of_tail, tail, (fm_triangle){0}, NULL, scratch, NULL);
    if (scratch != on_stack) fm_return_workspace(scratch);
    return true;
}

FM_INLINE bool run_alone(const fm_kernel *kernel, fm_tile_form form, const fm_product *p,
                         fm_half half) {
    const fm_direct_plan plan = fm_plan_direct(kernel, form, p);
    if (fm_has_copies(plan)) return run_with_scratch(kernel, plan, p, half, NULL, plan);
    run_tiles(kernel, form, p, (fm_triangle){.half = half}, NULL, NULL);
    return true;
}

FM_NOINLINE static bool run_with_tail(const fm_kernel *kernel, const fm_product *p, int cols) {
    fm_product body = *p;
    body.n -= cols;
    const fm_tile_form form = fm_tail_form(p);
    const fm_product tail = fm_tail_after(&body, cols, form);
    return run_with_scratch(kernel, fm_plan_direct(kernel, FM_OUTER, &body), &body, FM_BOTH_HALVES,
                            &tail, fm_plan_direct(kernel, form, &tail));
}

bool fm_try_direct(const fm_kernel *kernel, const fm_product *p, fm_half half, int threads) {
    assert(p->m > 0 && p->n > 0 && p->k > 0 && p->alpha != 0 && p->a.type == p->c.type);
    if (!fm_is_small(p) || !fm_takes_strides(kernel) || (threads > 1 && !fm_runs_alone(p, half)))
        return false;
    if (FM_UNLIKELY(p->a.data == p->b.data) && !half && fm_is_mirrored(kernel, p)) return false;
    const fm_method method = fm_choose_method(kernel, p, half);
    fm_product swapped;
    if (method.is_swapped) swapped = fm_swapped(p), p = &swapped;
    if (fm_is_row_form(method.form) && p->n * p->k * fm_size_of(p->c.type) > FM_CHUNKED_ROW_BYTES)
        return false;
    return method.tail ? run_with_tail(kernel, p, method.tail)
                       : run_alone(kernel, method.form, p, half);
}

bool fm_run_alone(const fm_plan *plan, const fm_product *p) {
    const fm_method method = plan->summation.method;
    fm_product swapped;
    if (method.is_swapped) swapped = fm_swapped(p), p = &swapped;
    if (method.tail) return run_with_tail(plan->kernel, p, method.tail);
    if (fm_has_copies(plan->direct))
        return run_with_scratch(plan->kernel, plan->direct, p, FM_BOTH_HALVES, NULL, plan->direct);
    fm_cover(plan->kernel->tilings[method.form][p->b.type], p);
    return true;
}

bool fm_run_strided_row(const fm_kernel *kernel, fm_tile_form form, const fm_product *p) {
    return run_alone(kernel, form, p, FM_BOTH_HALVES);
}
