/* A mixture of experts. The rows' choices are sorted by expert, so that each expert's weights are
 * read once, and all of them run as one grouped product. */
#include "llm/pass.h"

#include <math.h>
#include <stdatomic.h>

static void choose(const fm_pass *p, const void *unused, int64_t row) {
    (void)unused;
    const fm_shape *s = p->shape;
    const fm_routing *r = &p->x->routing;
    const float *scales = p->layer->experts.scales;
    float *scores = fm_row(r->scores, row), *shares = r->shares + row * s->chosen_experts;
    int32_t *chosen = r->experts + row * s->chosen_experts;
    const bool shares_among_all = fm_has(s, FM_KEEPS_EXPERT_SHARES);
    if (shares_among_all) p->ops->softmax(s->experts, scores, scores);
    for (int64_t rank = 0; rank < s->chosen_experts; rank++) {
        chosen[rank] = (int32_t)p->ops->argmax(s->experts, scores);
        shares[rank] = scores[chosen[rank]], scores[chosen[rank]] = -INFINITY;
    }
    if (!shares_among_all) p->ops->softmax(s->chosen_experts, shares, shares);
    for (int64_t rank = 0; scales && rank < s->chosen_experts; rank++)
        shares[rank] *= scales[chosen[rank]];
}

/* A counting sort. Returns how many experts are busy. */
static int64_t sort_choices(const fm_pass *p) {
    const fm_routing *r = &p->x->routing;
    const int64_t experts = p->shape->experts, choices = p->rows * p->shape->chosen_experts;
    int64_t busy = 0;
    memset(r->starts, 0, (size_t)(experts + 1) * sizeof *r->starts);
    for (int64_t choice = 0; choice < choices; choice++)
        r->places[choice] = r->starts[r->experts[choice] + 1]++;
    for (int32_t expert = 0; expert < experts; expert++) {
        if (r->starts[expert + 1]) r->busy[busy++] = expert;
        r->starts[expert + 1] += r->starts[expert];
    }
    for (int64_t choice = 0; choice < choices; choice++) {
        r->places[choice] += r->starts[r->experts[choice]];
        r->rows[r->places[choice]] = (int32_t)(choice / p->shape->chosen_experts);
    }
    return busy;
}

static fulmen_status run_expert(const fm_pass *p, const fm_team *team, int32_t expert) {
    const fm_routing *r = &p->x->routing;
    const int64_t first = r->starts[expert], rows = r->starts[expert + 1] - first;
    const int64_t size = p->shape->expert_hidden;
    const fm_rows inputs = fm_rows_from(r->inputs, first), hidden = fm_rows_from(r->hidden, first);
    for (int64_t i = 0; i < rows; i++)
        memcpy(fm_row(inputs, i), fm_row(p->x->normed, r->rows[first + i]),
               (size_t)inputs.width * sizeof(float));
    FM_TRY(
        fm_project(team, rows, inputs, &p->layer->experts.in[expert], 0, FULMEN_IDENTITY, hidden));
    for (int64_t i = 0; i < rows; i++) {
        float *gates = fm_row(hidden, i);
        p->ops->gate(p->shape->architecture->gate, size, gates, gates + size, gates);
    }
    return fm_project(team, rows, hidden, &p->layer->experts.out[expert], 0, FULMEN_IDENTITY,
                      inputs);
}

typedef struct group {
    const fm_pass *pass;
    atomic_bool *has_failed;
} group;

static void run_alone(const void *job, int64_t index, int thread) {
    (void)thread;
    const group *g = job;
    if (run_expert(g->pass, &(fm_team){.threads = 1}, g->pass->x->routing.busy[index]) != FULMEN_OK)
        *g->has_failed = true;
}

/* Threads take whole experts if there are enough of those, and otherwise share each. A failure is
 * also repeated that way, since its message belongs on the caller's thread. */
static fulmen_status run_group(const fm_pass *p, int64_t busy) {
    const int threads = p->team.threads;
    if (busy % threads == 0 || busy >= 4 * (int64_t)threads) {
        atomic_bool has_failed = false;
        ENGINE.parallel_for(&p->team, busy, run_alone, &(group){p, &has_failed});
        if (!has_failed) return FULMEN_OK;
    }
    for (int64_t i = 0; i < busy; i++)
        FM_TRY(run_expert(p, &p->team, p->x->routing.busy[i]));
    return FULMEN_OK;
}

static void add_outputs(const fm_pass *p, const void *unused, int64_t row) {
    (void)unused;
    const fm_routing *r = &p->x->routing;
    const int64_t width = p->shape->width, first = row * p->shape->chosen_experts;
    float *sum = fm_row(p->x->normed, row);
    p->ops->scale(width, r->shares[first], fm_row(r->inputs, r->places[first]), sum);
    for (int64_t choice = first + 1; choice < first + p->shape->chosen_experts; choice++)
        p->ops->combine(width, r->shares[choice], fm_row(r->inputs, r->places[choice]), 1, sum);
    fm_normalize_row(p, &p->layer->experts.of_chosen, width, sum, sum);
}

fulmen_status fm_run_experts(const fm_pass *p) {
    const fm_workspace *x = p->x;
    const fm_experts *e = &p->layer->experts;
    if (e->of_router_input.weight) fm_normalize(p, &e->of_router_input, x->stream, x->normed);
    FM_TRY(fm_project(&p->team, p->rows, x->normed, &e->router, 0, FULMEN_IDENTITY,
                      x->routing.scores));
    if (e->of_input.weight) fm_normalize(p, &e->of_input, x->stream, x->normed);
    fm_for_each_row(p, p->rows, choose, NULL);
    FM_TRY(run_group(p, sort_choices(p)));
    fm_for_each_row(p, p->rows, add_outputs, NULL);
    return FULMEN_OK;
}
