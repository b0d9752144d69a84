/* Blocks a large product for L3, and counts the traffic that is left.
 *
 * A thread keeps a block of B in its L2, and reads all its rows of A for each such block. So the
 * threads go through the product together, a slab at a time, and the slab's part of A is small
 * enough to stay in their L3. Where cores have several L3s, each holds a copy. */
#include "plan/plan.h"

#define MOST_SHARED_BYTES (56 * FM_MIB)
#define SHARED_B_BYTES (8 * FM_MIB)

/* The bytes that each row of a slab keeps in L3: its A, and if k takes several blocks, the columns
 * of C that the threads come back to. */
static double bytes_per_row(const fm_product *p, const fm_plan *plan, int64_t depth) {
    const int64_t cols = fm_min(p->n, plan->split.threads * plan->blocking.nc);
    const double c = depth > plan->summation.kc ? fm_bytes_in(p->c.type, 1, cols) : 0;
    const fulmen_type a_type = plan->blocking.a == FM_SHARED ? p->c.type : p->a.type;
    return fm_bytes_in(a_type, 1, depth) + c;
}

/* The most rows whose packed A fits the shared workspace. */
static int64_t most_packed_rows(const fm_plan *plan, int64_t depth) {
    if (plan->blocking.a != FM_SHARED) return INT64_MAX;
    const int64_t kc = fm_min(plan->summation.kc, depth), row = fm_a_layout(plan, 1, kc).row;
    return MOST_SHARED_BYTES / row / fm_ceil_div(depth, kc) - plan->mr;
}

/* B is read again for each slab down C, and C for each slab along k. The cheapest balance wins. */
static fm_slab slab_for_a(const fm_product *p, const fm_plan *plan, double l3) {
    const int64_t kc = plan->summation.kc;
    /* Tiles hide the traffic of C by prefetching it, but a thread waits while it packs B. That is
     * what counts until there are enough threads to saturate the memory. */
    const double weight_of_b = plan->split.threads < FM_MANY_THREADS ? 4 : 1;
    fm_slab best = {0};
    double least = 0;
    for (int64_t blocks = 1;; blocks *= 2) {
        const int64_t along = fm_ceil_div(p->k, blocks * kc);
        const int64_t depth = fm_min(fm_round_up(fm_ceil_div(p->k, along), kc), p->k);
        int64_t rows = (int64_t)(l3 / bytes_per_row(p, plan, depth));
        rows = fm_max(fm_min(rows, most_packed_rows(plan, depth)), 1);
        if (rows < fm_min(p->m, plan->blocking.mc) && best.m) return best;
        const int64_t down = fm_ceil_div(p->m, fm_max(rows, plan->blocking.mc));
        const double cost = weight_of_b * (double)down * fm_bytes_in(p->b.type, p->k, 1) +
                            2 * (double)along * fm_bytes_in(p->c.type, p->m, 1);
        if (!best.m || cost < least) {
            least = cost;
            best = (fm_slab){fm_min(fm_round_up(fm_ceil_div(p->m, down), plan->mr), p->m), p->n,
                             depth};
        }
        if (along == 1) return best;
    }
}

void fm_choose_slab(const fm_call *call, const fm_product *p, fm_plan *plan) {
    const fm_blocking *b = &plan->blocking;
    const int64_t kc = plan->summation.kc;
    const double l3 = (double)fm_l3_bytes(call->cpu, plan->split.threads);
    if (b->b == FM_SHARED) { /* the textbook's way round: a block of B stays in L3 */
        const int64_t block = b->nc * fm_b_layout(plan, kc, b->nc).col;
        plan->slab.n = fm_min(b->nc, p->n);
        plan->slab.k = fm_min(fm_max(SHARED_B_BYTES / block, 1) * kc, p->k);
        return;
    }
    /* The threads of different chunks or products read different As. */
    if (plan->summation.k_chunks * plan->split.batch_parts > 1) return;
    const bool fits =
        fm_bytes_in(p->a.type, p->m, p->k) <= l3 && p->m <= most_packed_rows(plan, p->k);
    const bool reads_a_again = p->n > b->nc || b->a == FM_SHARED;
    if (fits || !reads_a_again) return;
    plan->slab = slab_for_a(p, plan, l3);
}

double fm_traffic_beyond_l3(const fm_call *call, const fm_product *p, const fm_plan *plan) {
    const fm_slab *slab = &plan->slab;
    const fm_blocking *blocks = &plan->blocking;
    const double l3 = (double)fm_l3_bytes(call->cpu, plan->split.threads);
    const double a = fm_bytes_in(p->a.type, p->m, p->k), b = fm_bytes_in(p->b.type, p->k, p->n);
    const double c = fm_bytes_in(p->c.type, p->m, p->n);
    /* Rounding to whole tiles may take a slab a few rows beyond the budget. */
    const double rows = (double)fm_max(slab->m - plan->mr, 1);
    const bool a_stays = rows * fm_bytes_in(p->a.type, 1, slab->k) <= l3;
    const bool c_stays = rows * bytes_per_row(p, plan, slab->k) <= l3 || c <= l3;
    const int64_t across = fm_max(fm_ceil_div(p->n, blocks->nc), plan->split.col_parts);
    const int64_t down =
        fm_ceil_div(p->m, slab->m) * (blocks->b == FM_SHARED ? 1 : plan->split.row_parts);
    const int64_t along = fm_ceil_div(p->k, c_stays ? slab->k : plan->summation.kc);
    /* A line of C is read before it is written, even if beta is 0. */
    return a * (double)(a_stays ? 1 : across) + b * (double)(b <= l3 ? 1 : down) +
           2 * c * (double)along;
}
