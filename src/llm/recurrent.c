/* The mixers that keep a state: LFM2's gated short convolution, and Qwen3.5's Gated DeltaNet (Yang
 * et al., 2024). Tokens depend on each other in turn, so threads share channels and heads. */
#include "llm/context.h"

#include <math.h>

enum { CHANNELS_PER_TASK = 256 };

typedef struct mixing {
    const fm_pass *pass;
    const fm_segment *segment;
    fm_rows projected, mixed; /* the segment's rows */
    float *state; /* the last inputs of the convolution, and then a matrix for each head */
} mixing;

/* Convolves the channels from `first` on at one token. The state has the input of position t in its
 * row t mod taps. `out` may be x. */
static void convolve(const mixing *m, int64_t row, int64_t first, int64_t count, const float *x,
                     float *out) {
    const fm_recurrence *r = &m->pass->shape->recurrence;
    const int64_t position = m->segment->position + row;
    memcpy(m->state + position % r->taps * r->channels + first, x, (size_t)count * sizeof *x);
    memset(out, 0, (size_t)count * sizeof *out);
    for (int64_t tap = 0; tap < r->taps; tap++) {
        const float *input = m->state + (position + 1 + tap) % r->taps * r->channels;
        m->pass->ops->add_products(count, m->pass->layer->taps + tap * r->channels + first,
                                   input + first, out);
    }
}

/* A row has two gates and then the input: out = second · convolution(first · input). */
static void run_short_convolution(const void *job, int64_t index, int thread) {
    (void)thread;
    const mixing *m = job;
    const fm_ops *ops = m->pass->ops;
    const int64_t width = m->pass->shape->width, first = index * CHANNELS_PER_TASK;
    const int64_t count = fm_min(width - first, CHANNELS_PER_TASK);
    for (int64_t row = 0; row < m->segment->count; row++) {
        const float *x = fm_row(m->projected, row) + first;
        float *out = fm_row(m->mixed, row) + first;
        ops->multiply(count, x, x + 2 * width, out);
        convolve(m, row, first, count, out, out);
        ops->multiply(count, x + width, out, out);
    }
}

/* A row has the heads of the queries, the keys and the values, which are convolved here; then the
 * gates of the results, and for each head a strength and a decay. */
static void convolve_head(const void *job, int64_t head, int thread) {
    (void)thread;
    const mixing *m = job;
    const fm_ops *ops = m->pass->ops;
    const fm_recurrence *r = &m->pass->shape->recurrence;
    const int64_t size = r->head_size;
    const float query_factor = head < r->key_heads ? 1 / sqrtf((float)size) : 1;
    for (int64_t row = 0; row < m->segment->count; row++) {
        float *x = fm_row(m->projected, row) + head * size;
        convolve(m, row, head * size, size, x, x);
        ops->silu(size, x, x);
        if (head >= 2 * r->key_heads) continue;
        const float length = sqrtf(ops->dot(size, x, x) + (float)m->pass->shape->epsilon);
        ops->scale(size, query_factor / length, x, x);
    }
}

static float softplus(float x) {
    return x > 20 ? x : log1pf(expf(x));
}

static void run_delta_rule(const void *job, int64_t head, int thread) {
    (void)thread;
    const mixing *m = job;
    const fm_ops *ops = m->pass->ops;
    const fm_layer *layer = m->pass->layer;
    const fm_recurrence *r = &m->pass->shape->recurrence;
    const int64_t size = r->head_size, keys = r->key_heads * size;
    float *memory = m->state + r->taps * r->channels + head * size * size;
    for (int64_t row = 0; row < m->segment->count; row++) {
        const float *x = fm_row(m->projected, row), *query = x + head % r->key_heads * size;
        const float *gates = x + r->channels, *strengths = gates + r->value_heads * size;
        const float time_step =
            softplus(strengths[r->value_heads + head] + layer->decay_biases[head]);
        const fm_delta_step step = {size,
                                    expf(time_step * layer->decay_rates[head]),
                                    1 / (1 + expf(-strengths[head])),
                                    query,
                                    query + keys,
                                    x + 2 * keys + head * size};
        float *out = fm_row(m->mixed, row) + head * size;
        ops->delta_rule(&step, memory, out);
        ops->rms_norm(size, out, layer->head_norm, (float)m->pass->shape->epsilon, out);
        ops->gate(FM_GATE_SILU, size, gates + head * size, out, out);
    }
}

static void for_each_segment(const fm_pass *p, fm_rows projected, fm_rows mixed, int64_t tasks,
                             fm_task_fn *run) {
    int64_t first = 0;
    for (const fm_segment *s = p->x->segments; s < p->x->segments + p->segment_count;
         first += s++->count) {
        const mixing m = {p, s, fm_rows_from(projected, first), fm_rows_from(mixed, first),
                          s->sequence->state.now + p->described->place};
        ENGINE.parallel_for(&p->team, tasks, run, &m);
    }
}

void fm_mix_by_convolution(const fm_pass *p, fm_rows projected, fm_rows mixed) {
    for_each_segment(p, projected, mixed, fm_ceil_div(p->shape->width, CHANNELS_PER_TASK),
                     run_short_convolution);
}

void fm_mix_by_delta_net(const fm_pass *p, fm_rows projected, fm_rows mixed) {
    const fm_recurrence *r = &p->shape->recurrence;
    for_each_segment(p, projected, mixed, 2 * r->key_heads + r->value_heads, convolve_head);
    for_each_segment(p, projected, mixed, r->value_heads, run_delta_rule);
}
