/* The memory of a forward pass. */
#include "llm/allocate.h"
#include "llm/attention.h"
#include "llm/pass.h"

/* The most rows in a pass. More would take memory and save no time, unless experts divide them. */
enum { MOST_ROWS = 256, MOST_ROUTED_ROWS = 512 };

typedef struct carver {
    char *memory; /* without it, only the bytes are counted */
    int64_t used;
} carver;

static void *carve(carver *c, int64_t count, size_t size) {
    void *piece = c->memory ? c->memory + c->used : NULL;
    c->used += fm_align(count * (int64_t)size, FM_CACHE_LINE);
    return piece;
}

static fm_rows carve_rows(carver *c, int64_t rows, int64_t width) {
    return fm_rows_at(carve(c, width ? rows * fm_stride_for(width) : 0, sizeof(float)), width);
}

static void carve_routing(carver *c, const fm_shape *s, int64_t rows, fm_routing *r) {
    const int64_t choices = rows * s->chosen_experts;
    r->scores = carve_rows(c, rows, s->experts);
    r->experts = carve(c, choices, sizeof *r->experts);
    r->places = carve(c, choices, sizeof *r->places);
    r->shares = carve(c, choices, sizeof *r->shares);
    r->rows = carve(c, choices, sizeof *r->rows);
    r->starts = carve(c, s->experts + 1, sizeof *r->starts);
    r->busy = carve(c, s->experts, sizeof *r->busy);
    r->inputs = carve_rows(c, choices, s->width);
    r->hidden = carve_rows(c, choices, 2 * s->expert_hidden);
}

static int64_t lay_out(fm_workspace *x, const fm_shape *s) {
    int64_t projected = s->layers * s->layer_input, mixed = 0;
    for (const fm_layer_shape *l = s->layer; l < s->layer + s->layers; l++) {
        projected = fm_max(projected, fm_max(fm_mixer_inputs(s, l), 2 * l->hidden));
        mixed = fm_max(mixed, fm_mixer_outputs(s, l));
    }
    carver c = {x->memory, 0};
    const int64_t rows = x->capacity;
    x->segments = carve(&c, rows, sizeof *x->segments);
    x->stream = carve_rows(&c, rows, s->width);
    x->normed = carve_rows(&c, rows, s->width);
    x->branch = carve_rows(&c, rows, s->width);
    x->projected = carve_rows(&c, rows, projected).data;
    x->mixed = carve_rows(&c, rows, mixed).data;
    x->rotations = carve_rows(&c, rows, s->ropes[0].rotated + s->ropes[1].rotated);
    x->layer_inputs = carve_rows(&c, rows, s->layers * s->layer_input);
    carve_routing(&c, s, rows, &x->routing);
    return c.used;
}

/* An encoder's text cannot be cut into passes. */
fulmen_status fm_start_workspace(fm_workspace *x, const fm_shape *s, int64_t length) {
    x->capacity =
        fm_has(s, FM_ENCODES) ? length : fm_min(length, s->experts ? MOST_ROUTED_ROWS : MOST_ROWS);
    FM_TRY(LLM_ALLOCATE(&x->memory, lay_out(x, s), "the activations"));
    lay_out(x, s);
    return FULMEN_OK;
}

void fm_free_workspace(fm_workspace *x) {
    ENGINE.free(x->logits);
    ENGINE.free(x->attention);
    ENGINE.free(x->memory);
}

fulmen_status fm_reserve_floats(float **floats, int64_t *room, int64_t count) {
    if (count <= *room) return FULMEN_OK;
    float *larger = NULL;
    FM_TRY(LLM_ALLOCATE(&larger, count, "the activations"));
    ENGINE.free(*floats);
    *floats = larger, *room = count;
    return FULMEN_OK;
}

fulmen_status fm_reserve_attention(fm_workspace *x, const fm_shape *s, int64_t length,
                                   int threads) {
    int64_t floats = 0;
    for (const fm_layer_shape *l = s->layer; l < s->layer + s->layers; l++)
        if (l->mixer == FM_ATTENTION)
            floats = fm_max(floats, fm_attention_scratch(l, length, threads));
    return fm_reserve_floats(&x->attention, &x->attention_floats, floats);
}
