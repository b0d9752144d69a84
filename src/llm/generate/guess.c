/* Guesses a request's next tokens. A pass of a few rows takes little longer than one of a single
 * row, since both wait for the same weights. A wrong guess costs its row, and changes nothing. */
#include "llm/generate/scheduler.h"

#include <fulmen/ops.h>

enum { LONGEST_MATCH = 64, MOST_DRAFTED = 5 };

/* A draft model's guess is worth its row if the draft itself is this sure of it. */
#define LEAST_CONFIDENCE 0.6F

/* Finds the longest earlier copy of the last tokens, and guesses what followed it. The longer the
 * copy, the likelier that it goes on, so the more tokens are guessed. */
static int64_t look_up(const fulmen_request *r, int64_t most, fulmen_token *guesses) {
    const fulmen_token *ids = r->prompt.tokens.ids;
    const int64_t count = r->prompt.tokens.count;
    int64_t best = 0, next = 0;
    for (int64_t end = count - 1; end > best && best < LONGEST_MATCH; end--) {
        int64_t same = 0;
        while (same < fm_min(end, LONGEST_MATCH) && ids[end - 1 - same] == ids[count - 1 - same])
            same++;
        if (same > best) best = same, next = end;
    }
    most = fm_clamp((best - 1 - r->doubt) / 2, 0, most);
    for (int64_t i = 0; i < most; i++)
        guesses[i] = next + i < count ? ids[next + i] : guesses[next + i - count];
    return most;
}

static fulmen_status feed_draft(const fulmen_scheduler *s, fm_held_sequence *draft,
                                const fulmen_token *tokens, int64_t count) {
    FM_TRY(LLM_RESERVE(&draft->held.ids, &draft->held.room, draft->held.count + count,
                       draft->held.count));
    FM_TRY(fulmen_context_feed(draft->context, tokens, count, s->scratch, 1));
    return fm_add_tokens(&draft->held, tokens, count);
}

static fulmen_status ask_draft(fulmen_request *r, int64_t most, fulmen_token *guesses,
                               int64_t *count) {
    const fulmen_scheduler *s = r->scheduler;
    const fm_tokens *known = &r->prompt.tokens;
    fm_held_sequence *draft = &r->slot->draft;
    if (!draft->context)
        FM_TRY(fulmen_context_create(s->draft, &s->context_options, &draft->context));
    const int64_t same = fm_min(fm_common_start(&draft->held, known), known->count - 1);
    const int64_t choices = fm_min(s->choices, s->draft->weights.tokens);
    fm_keep_tokens(draft, same);
    FM_TRY(feed_draft(s, draft, known->ids + same, known->count - same));
    for (int64_t best = 0;;) {
        FM_TRY(fulmen_softmax(choices, s->scratch, s->scratch));
        FM_TRY(fulmen_argmax(choices, s->scratch, &best));
        if (!(s->scratch[best] >= LEAST_CONFIDENCE)) return FULMEN_OK;
        guesses[(*count)++] = (fulmen_token)best;
        if (*count == most) return FULMEN_OK;
        FM_TRY(feed_draft(s, draft, &guesses[*count - 1], 1));
    }
}

int64_t fm_guess(fulmen_request *r, int64_t most, fulmen_token *guesses) {
    int64_t count = look_up(r, most, guesses);
    /* A draft that fails has only made fewer guesses. */
    if (!count && r->scheduler->draft)
        (void)ask_draft(r, fm_min(most, MOST_DRAFTED), guesses, &count);
    return count;
}

fulmen_status fm_check_draft(const fulmen_model *model, const fulmen_model *draft) {
    if (model->shape.state_floats)
        return LLM_UNSUPPORTED("a model with recurrent layers cannot take a draft's guesses back");
    if (!draft->tokenizer || fm_has(&draft->shape, FM_ENCODES))
        return LLM_INVALID("the draft model writes no text");
    /* The models of one family may differ in their markers. */
    for (fulmen_token id = 0; id < fm_min(model->tokenizer->count, draft->tokenizer->count); id++) {
        const char *ours = fm_text_of(model->tokenizer, id).text;
        const int traits =
            model->tokenizer->entries[id].traits | draft->tokenizer->entries[id].traits;
        if (!traits && strcmp(ours, fm_text_of(draft->tokenizer, id).text) != 0)
            return LLM_INVALID("the draft model has another vocabulary: its token %" PRId32
                               " is not %s",
                               id, QUOTED(ours));
    }
    return FULMEN_OK;
}
