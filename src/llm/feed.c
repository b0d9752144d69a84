/* Cuts the tokens that are fed to some sequences, or the texts to embed, into forward passes. */
#include "llm/context.h"

#include <inttypes.h>

enum { MOST_FEEDS = 1024 };

/* The passes are even, since a short one would read all the weights for little work. */
static fulmen_status run_passes(fulmen_context *leader, const fulmen_feed *feeds, int64_t count) {
    fm_workspace *x = &leader->workspace;
    int64_t left = 0, done = 0; /* the latter within the feed at hand */
    for (int64_t i = 0; i < count; i++)
        left += feeds[i].count;
    while (left) {
        int64_t room = fm_ceil_div(left, fm_ceil_div(left, x->capacity)), segments = 0;
        for (left -= room; room; room -= x->segments[segments++].count) {
            // NOLINTNEXTLINE(clang-analyzer-core.Undefined*): while there is room, tokens are left
            while (done == feeds->count)
                feeds++, done = 0;
            const int64_t taken = fm_min(room, feeds->count - done),
                          unwanted = feeds->count - feeds->rows;
            const int64_t wanted = fm_clamp(done + taken - unwanted, 0, taken);
            const int64_t earlier = fm_max(done - unwanted, 0) * leader->model->weights.tokens;
            x->segments[segments] = (fm_segment){feeds->context,
                                                 feeds->tokens + done,
                                                 feeds->context->position + done,
                                                 taken,
                                                 wanted,
                                                 wanted ? feeds->logits + earlier : NULL};
            done += taken;
        }
        FM_TRY(fm_forward(leader, segments));
    }
    return FULMEN_OK;
}

/* Brings a recurrent state to the context's position. */
static fulmen_status catch_up(fulmen_context *leader, fulmen_context *c) {
    fm_state *state = &c->state;
    fm_restore_state(state);
    const int64_t end = c->position;
    c->position = state->position;
    const fulmen_feed again = {c, state->tokens + c->position, end - c->position, NULL, 0};
    const fulmen_status status = run_passes(leader, &again, 1);
    c->position = end, state->position = status == FULMEN_OK ? end : FM_NOWHERE;
    return status;
}

/* A feed of several tokens is a prompt or a guess, which are what programs take back. */
static fulmen_status prepare(fulmen_context *leader, const fulmen_feed *feed) {
    fulmen_context *c = feed->context;
    const int64_t end = c->position + feed->count;
    FM_TRY(fm_grow_cache(&c->cache, end));
    FM_TRY(fm_reserve_attention(&leader->workspace, &c->model->shape, end, leader->team.threads));
    if (!c->state.floats || !feed->count) return FULMEN_OK;
    FM_TRY(catch_up(leader, c));
    if (feed->count > 1) fm_save_state(&c->state);
    memcpy(c->state.tokens + c->position, feed->tokens, (size_t)feed->count * sizeof *feed->tokens);
    return FULMEN_OK;
}

static fulmen_status check_feed(const fulmen_feed *feed) {
    const fulmen_context *c = feed->context;
    if (!c) return LLM_INVALID("context is NULL");
    if (fm_has(&c->model->shape, FM_ENCODES))
        return LLM_UNSUPPORTED("a %s model predicts no tokens; it only embeds texts",
                               c->model->shape.architecture->name);
    if (feed->count < 0)
        return LLM_INVALID("count is %" PRId64 "; it must not be negative", feed->count);
    if (feed->count > c->length - c->position)
        return LLM_INVALID("count is %" PRId64 ", but the context's length is %" PRId64
                           " and it holds %" PRId64 " tokens",
                           feed->count, c->length, c->position);
    FM_TRY(ENGINE.check_range("rows", feed->rows, feed->count));
    if (feed->rows && !feed->logits) return LLM_INVALID("logits is NULL");
    return fm_check_tokens(c->model, feed->tokens, feed->count);
}

fulmen_status fulmen_feed_together(const fulmen_feed *feeds, int64_t count) {
    FM_TRY(ENGINE.check_range("count", count, MOST_FEEDS));
    if (!count) return FULMEN_OK;
    if (!feeds) return LLM_INVALID("feeds is NULL");
    for (int64_t i = 0; i < count; i++) {
        FM_TRY(check_feed(&feeds[i]));
        if (feeds[i].context->model != feeds->context->model)
            return LLM_INVALID("feeds[%" PRId64 "] has another model than feeds[0]", i);
        for (int64_t other = 0; other < i; other++)
            if (feeds[other].context == feeds[i].context)
                return LLM_INVALID("feeds[%" PRId64 "] has the context of feeds[%" PRId64 "]", i,
                                   other);
    }
    for (int64_t i = 0; i < count; i++)
        FM_TRY(prepare(feeds->context, &feeds[i]));
    const fulmen_status status = run_passes(feeds->context, feeds, count);
    for (const fulmen_feed *feed = feeds; feed < feeds + count; feed++) {
        fulmen_context *c = feed->context;
        if (status == FULMEN_OK) c->position += feed->count;
        if (feed->count) c->state.position = status == FULMEN_OK ? c->position : FM_NOWHERE;
    }
    return status;
}

fulmen_status fulmen_context_feed(fulmen_context *context, const fulmen_token *tokens,
                                  int64_t count, float *logits, int64_t rows) {
    return fulmen_feed_together(&(fulmen_feed){context, tokens, count, logits, rows}, 1);
}

static fulmen_status prepare_texts(fulmen_context *c, const fulmen_token *tokens,
                                   const int64_t *counts, int64_t texts) {
    int64_t total = 0, longest = 0;
    for (int64_t i = 0; i < texts; total += counts[i++]) {
        if (counts[i] < 1 || counts[i] > c->length)
            return LLM_INVALID("counts[%" PRId64 "] is %" PRId64
                               "; it must be from 1 to the context's length, %" PRId64,
                               i, counts[i], c->length);
        longest = fm_max(longest, counts[i]);
    }
    FM_TRY(fm_check_tokens(c->model, tokens, total));
    FM_TRY(fm_grow_cache(&c->cache, longest));
    return fm_reserve_attention(&c->workspace, &c->model->shape, longest, c->team.threads);
}

/* The texts of a pass take turns in the context's cache, which no later layer needs. */
fulmen_status fulmen_context_embed(fulmen_context *context, const fulmen_token *tokens,
                                   const int64_t *counts, int64_t texts, float *embeddings) {
    if (!context) return LLM_INVALID("context is NULL");
    const fm_shape *s = &context->model->shape;
    if (!fm_has(s, FM_ENCODES))
        return LLM_UNSUPPORTED("the model is a %s, which predicts tokens; only a bert embeds texts",
                               s->architecture->name);
    FM_TRY(ENGINE.check_range("texts", texts, INT32_MAX));
    if (texts && (!counts || !embeddings))
        return LLM_INVALID("%s is NULL", counts ? "embeddings" : "counts");
    FM_TRY(prepare_texts(context, tokens, counts, texts));
    fm_workspace *x = &context->workspace;
    for (int64_t i = 0; i < texts;) {
        int64_t segments = 0;
        for (int64_t room = x->capacity; i < texts && counts[i] <= room;
             room -= counts[i], tokens += counts[i++])
            x->segments[segments++] =
                (fm_segment){context, tokens, 0, counts[i], counts[i], embeddings + i * s->width};
        FM_TRY(fm_forward(context, segments));
    }
    return FULMEN_OK;
}
