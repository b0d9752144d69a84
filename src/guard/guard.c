#include "guard/guard.h"

#include "base/error.h"
#include "guard/block.h"
#include "guard/checksums.h"
#include "guard/judge.h"
#include "guard/kept.h"
#include "guard/output.h"
#include "guard/recompute.h"
#include "os/float_mode.h"
#include "os/memory.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum { WORK_PER_THREAD = 1 << 17 };

/* One call's check, and its memory. */
typedef struct guard {
    fm_call call;
    fm_inspection in;
    bool uses_checksums;
    fm_checksums checksums;
    const fm_kept_checksums *kept; /* or NULL */
    fm_tally recomputed;
    char *old_c; /* of every product of the batch */
    char *memory;
} guard;

static fm_team team_for(const fm_call *call, bool uses_checksums) {
    const double m = (double)call->product.m, n = (double)call->product.n;
    const double k = (double)fm_steps_of(&call->product);
    const double shares = (m * n + (uses_checksums ? m + n : m * n) * k) / WORK_PER_THREAD;
    fm_team team = call->team;
    if (shares < team.threads) team.threads = shares < 1 ? 1 : (int)shares;
    return team;
}

/* The largest block that is copied to be read, in elements. */
static int64_t staged_elements(const fm_inspection *in) {
    const fm_product *p = &in->product;
    const fm_source sources[] = {
        {p->c, p->m, p->n, false}, {p->a, p->m, p->k, false}, fm_source_of_b(in)};
    int64_t most = 0;
    for (const fm_source *s = sources; s < sources + FM_COUNT(sources); s++)
        if (fm_is_staged(s))
            most = fm_max(most, fm_min(s->rows, FM_STAGED_SIDE) * fm_min(s->cols, FM_STAGED_SIDE));
    return most;
}

static void lay_out(guard *g, fm_arena *arena) {
    fm_inspection *in = &g->in;
    const fm_product *p = &in->product;
    const int64_t size = fm_size_of(p->c.type);
    in->stage_bytes = fm_align(staged_elements(in) * size, FM_CACHE_LINE);
    in->stages = fm_carve(arena, in->team.threads, in->stage_bytes);
    g->recomputed = fm_prepare_recomputing(in, arena);
    if (g->uses_checksums) g->checksums = fm_prepare_checksums(in, arena);
    if (p->beta != 0) g->old_c = fm_carve(arena, in->call->batch.count, p->m * p->n * size);
}

static int64_t first_fault(const guard *g) {
    if (g->kept && fm_matches_kept(&g->in, g->kept)) return -1;
    if (!g->uses_checksums) return fm_first_fault(&g->in, g->recomputed, (fm_selection){0});
    if (!fm_find_suspects(&g->in, &g->checksums)) return -1;
    /* Strassen's suspects come in crowds, and a classical rerun is far cheaper than recomputing. */
    if (g->in.author.levels) return 0;
    /* One NaN in A makes every column suspect, so look first where suspects cross. */
    fm_selection suspects = {g->checksums.rows.is_suspect, g->checksums.cols.is_suspect, true};
    const int64_t place = fm_first_fault(&g->in, g->recomputed, suspects);
    suspects.needs_both = false;
    return place >= 0 ? place : fm_first_fault(&g->in, g->recomputed, suspects);
}

FM_NOINLINE static fulmen_status inspect(guard *g, fulmen_guard_report *report) {
    fm_inspection *in = &g->in;
    for (int64_t item = 0; item < in->call->batch.count; item++) {
        in->product = fm_batch_item(&in->call->product, &in->call->batch, item);
        if (g->old_c) in->old_c = fm_saved_c(in->call, g->old_c, item);
        const int64_t place = first_fault(g);
        if (place < 0) continue;
        if (in->author.levels) return FULMEN_WRONG_RESULT; /* with no report: it will be rerun */
        *report = fm_judge(in, place / in->product.n, place % in->product.n);
        report->batch_index = item;
        return fm_announce(in, report);
    }
    return FULMEN_OK;
}

/* Alpha or beta as the product reads it. Zero is special: it leaves some operands unread. */
static double scalar_under(fm_float_rules rules, double x) {
    return rules.flushes_inputs && fabs(x) < DBL_MIN ? 0 : x;
}

FM_NOINLINE static fulmen_status prepare(guard *g, const fulmen_options *options,
                                         fm_checksum_slot *slot) {
    fm_inspection *in = &g->in;
    fm_product *p = &g->call.product;
    p->alpha = scalar_under(in->rules, p->alpha), p->beta = scalar_under(in->rules, p->beta);
    g->uses_checksums = options->guard == FULMEN_GUARD_FAST && p->m > FM_ROWS_WORTH_NO_CHECKSUMS;
    const bool keeps =
        slot && options->guard == FULMEN_GUARD_FAST && !g->uses_checksums && fm_is_worth_keeping(p);
    if (keeps) g->kept = *slot;
    in->call = &g->call;
    in->product = *p;
    in->tolerance = options->guard_tolerance;
    in->unit = fm_best_checksum_unit(g->call.cpu->features);
    in->team = team_for(&g->call, g->uses_checksums);
    if (g->kept) in->team.threads = 1; /* each would need memory, and is hardly ever of use */
    fm_arena arena = {0};
    lay_out(g, &arena);
    g->memory = fm_allocate(arena.bytes);
    if (!g->memory)
        return FM_FAIL(FULMEN_OUT_OF_MEMORY, "the guard cannot get the %" PRId64 " bytes it needs",
                       arena.bytes);
    lay_out(g, &(fm_arena){g->memory, 0});
    if (keeps && !g->kept) g->kept = fm_keep_checksums(in, slot);
    if (g->old_c) fm_save_c(&g->call, g->old_c);
    return FULMEN_OK;
}

/* The product and its activation run in the caller's floating-point mode. The guard's own
 * arithmetic, which overflows and meets NaNs as a matter of course, runs in the default mode. */
fulmen_status fm_guard(const fm_call *expected, const fulmen_options *options,
                       fm_checksum_slot *slot, fm_guarded_fn *run, const void *context,
                       fulmen_guard_report *report) {
    guard g = {.call = *expected, .in.rules = fm_rules_of(fm_get_float_state())};
    fenv_t callers;
    fm_enter_default_float_mode(&callers);
    fulmen_status status = prepare(&g, options, slot);
    fm_restore_float_mode(&callers);
    if (status != FULMEN_OK) return status;

    /* Strassen's algorithm has no bound on each element's error. So its result is held to the same
     * standard as any other, and one that falls short is no fault: it is rerun classically. */
    while ((status = run(context, &g.in.author)) == FULMEN_OK) {
        fm_enter_default_float_mode(&callers);
        status = inspect(&g, report);
        fm_restore_float_mode(&callers);
        if (status == FULMEN_OK || !g.in.author.levels) break;
        if (g.old_c) fm_restore_c(&g.call, g.old_c);
    }
    fm_free(g.memory);
    if (status == FULMEN_OK) fm_activate_c(expected);
    return status;
}
