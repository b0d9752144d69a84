/* Chooses the slot in which a request runs, and finds it a start that is already computed. The keys
 * and values of a token depend only on the tokens up to it, so a copy is as good as new ones. */
#include "llm/generate/scheduler.h"

/* Fewer tokens are computed about as fast as their page is copied. */
enum { FEWEST_TO_COPY = 8 };

void fm_keep_tokens(fm_held_sequence *sequence, int64_t count) {
    sequence->held.count = count;
    (void)fulmen_context_rewind(sequence->context, count);
}

/* The last token of a prompt is always fed, for its logits. */
static int64_t reusable(const fm_request_slot *slot, const fulmen_request *r) {
    const int64_t same = fm_common_start(&slot->main.held, &r->prompt.tokens);
    return fm_min(fm_min(same, r->prompt.tokens.count - 1),
                  slot->main.context ? slot->main.context->position : 0);
}

/* A slot that mostly holds this prompt is the same conversation, a turn later. Otherwise the one
 * that was used longest ago gives way, so that the others keep their conversations. */
static fm_request_slot *choose_slot(const fulmen_request *r) {
    const fulmen_scheduler *s = r->scheduler;
    fm_request_slot *best = NULL;
    int64_t best_gain = 0;
    for (fm_request_slot *slot = s->slots; slot < s->slots + s->slot_count; slot++) {
        if (slot->request) continue;
        const int64_t same = reusable(slot, r), gain = 2 * same >= slot->main.held.count ? same : 0;
        if (!best || gain > best_gain || (gain == best_gain && slot->last_use < best->last_use))
            best = slot, best_gain = gain;
    }
    return best;
}

fulmen_status fm_take_slot(fulmen_request *r) {
    fulmen_scheduler *s = r->scheduler;
    fm_request_slot *slot = choose_slot(r);
    if (!slot) return FULMEN_OK;
    if (!slot->main.context)
        FM_TRY(fulmen_context_create(s->model, &s->context_options, &slot->main.context));
    slot->request = r, slot->last_use = ++s->clock, r->slot = slot;
    r->info.cached_tokens = reusable(slot, r);
    fm_keep_tokens(&slot->main, r->info.cached_tokens);
    return FULMEN_OK;
}

fulmen_status fm_reuse_prefix(fulmen_request *r) {
    const fulmen_scheduler *s = r->scheduler;
    fm_held_sequence *own = &r->slot->main;
    if (own->context->state.floats) return FULMEN_OK; /* a recurrent state has no earlier parts */
    const int64_t start = own->held.count;
    int64_t end = start + FEWEST_TO_COPY - 1;
    const fm_request_slot *donor = NULL;
    for (const fm_request_slot *slot = s->slots; slot < s->slots + s->slot_count; slot++) {
        const int64_t same = reusable(slot, r);
        if (same > end) donor = slot, end = same;
    }
    if (!donor) return FULMEN_OK;
    FM_TRY(fm_copy_cache(&own->context->cache, &donor->main.context->cache, start, end));
    FM_TRY(fm_add_tokens(&own->held, r->prompt.tokens.ids + start, end - start));
    own->context->position = end, r->info.cached_tokens += end - start;
    return FULMEN_OK;
}
