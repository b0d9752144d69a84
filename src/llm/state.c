#include "llm/state.h"

#include "llm/allocate.h"

fulmen_status fm_start_state(fm_state *s, const fm_shape *shape, int64_t length) {
    s->floats = shape->state_floats, s->position = FM_NOWHERE;
    for (int i = 0; i < FM_COPIES; i++)
        s->copy_positions[i] = FM_NOWHERE;
    if (!s->floats) return FULMEN_OK;
    FM_TRY(LLM_ALLOCATE(&s->now, (1 + FM_COPIES) * s->floats, "the recurrent state"));
    return LLM_ALLOCATE(&s->tokens, length, "the recurrent state");
}

void fm_free_state(fm_state *s) {
    ENGINE.free(s->tokens);
    ENGINE.free(s->now);
}

void fm_rewind_state(fm_state *s, int64_t position) {
    if (s->position > position) s->position = FM_NOWHERE;
    for (int i = 0; i < FM_COPIES; i++)
        if (s->copy_positions[i] > position) s->copy_positions[i] = FM_NOWHERE;
}

/* The latest copy for a sign of 1, and the oldest for -1. */
static int find_copy(const fm_state *s, int sign) {
    int found = 0;
    for (int i = 1; i < FM_COPIES; i++)
        if (sign * s->copy_positions[i] > sign * s->copy_positions[found]) found = i;
    return found;
}

void fm_restore_state(fm_state *s) {
    if (!s->floats || s->position != FM_NOWHERE) return;
    const int latest = find_copy(s, 1);
    const size_t bytes = (size_t)s->floats * sizeof *s->now;
    s->position = fm_max(s->copy_positions[latest], 0);
    if (s->position)
        memcpy(s->now, s->now + (1 + latest) * s->floats, bytes);
    else
        memset(s->now, 0, bytes);
}

void fm_save_state(fm_state *s) {
    if (!s->floats || !s->position || s->position == s->copy_positions[find_copy(s, 1)]) return;
    const int oldest = find_copy(s, -1);
    memcpy(s->now + (1 + oldest) * s->floats, s->now, (size_t)s->floats * sizeof *s->now);
    s->copy_positions[oldest] = s->position;
}
