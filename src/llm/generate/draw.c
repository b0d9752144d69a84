/* From a row of logits to a piece of an answer. A draw depends only on that row and on the draws
 * before it, so it is the same whatever pass the row came from. */
#include "llm/generate/scheduler.h"

#include <fulmen/ops.h>

#include <math.h>

static bool has_trait(const fulmen_request *r, fulmen_token token, int trait) {
    return r->scheduler->tokenizer->entries[token].traits & trait;
}

/* A control token has no text, unless it is one of the tags that we look for. */
static fm_span visible_text(const fulmen_request *r, fulmen_token token) {
    const fm_span text = fm_text_of(r->scheduler->tokenizer, token);
    const bool is_hidden =
        has_trait(r, token, FM_CONTROL) &&
        !(r->is_chat && fm_is_tag(&r->scheduler->template, text.text, r->reply.calls));
    return fm_slice(text, 0, is_hidden ? 0 : text.bytes);
}

static bool rule_allows(fulmen_request *r, fulmen_token token) {
    if (has_trait(r, token, FM_ENDS)) return fm_may_end(&r->grammar, r->rule);
    const fm_span text = visible_text(r, token);
    return text.bytes && fm_after_text(&r->grammar, r->rule, text.text, text.bytes);
}

/* `likeliest` gets the top tokens with their log-probabilities, and *shift is what makes one of a
 * logit. */
static fulmen_status find_logprobs(const fulmen_request *r, const float *logits,
                                   fulmen_scored_token *likeliest, int *count, double *shift) {
    const fulmen_scheduler *s = r->scheduler;
    const int most = r->options.likeliest_count;
    int64_t best = 0;
    FM_TRY(fulmen_argmax(s->choices, logits, &best));
    FM_TRY(fulmen_softmax(s->choices, logits, s->scratch));
    *shift = log((double)s->scratch[best]) - logits[best];
    for (fulmen_token token = 0; most && token < s->choices; token++) {
        if (*count == most && !(logits[token] > logits[likeliest[most - 1].token])) continue;
        int place = *count < most ? (*count)++ : most - 1;
        for (; place && logits[token] > logits[likeliest[place - 1].token]; place--)
            likeliest[place] = likeliest[place - 1];
        likeliest[place] = (fulmen_scored_token){token, (float)(logits[token] + *shift)};
    }
    return FULMEN_OK;
}

static void adjust(const fulmen_request *r, float *logits) {
    const fm_tokens *special = &r->scheduler->special;
    const int banned = FM_SUPPRESSED | (r->options.flags & FULMEN_NEVER_ENDS ? FM_ENDS : 0);
    for (int64_t i = 0; i < r->adjustment_count; i++)
        logits[r->adjustments[i].token] += r->adjustments[i].score;
    for (int64_t i = 0; i < special->count; i++)
        if (has_trait(r, special->ids[i], banned)) logits[special->ids[i]] = -INFINITY;
}

static fulmen_status penalize(fulmen_request *r, fulmen_token token) {
    const fulmen_request_options *o = &r->options;
    if (o->presence_penalty == 0 && o->frequency_penalty == 0) return FULMEN_OK;
    int64_t i = o->bias_count;
    while (i < r->adjustment_count && r->adjustments[i].token != token)
        i++;
    if (i == r->adjustment_count) {
        FM_TRY(LLM_RESERVE(&r->adjustments, &r->adjustment_room, i + 1, i));
        r->adjustments[r->adjustment_count++] =
            (fulmen_scored_token){token, (float)-o->presence_penalty};
    }
    r->adjustments[i].score -= (float)o->frequency_penalty;
    return FULMEN_OK;
}

static fulmen_status sample(const fulmen_request *r, const float *logits, fulmen_token *token) {
    const fm_tokens *all = &r->prompt.tokens;
    const int64_t asked = r->options.repeat_last_n;
    const int64_t recent = asked < 0 ? all->count : fm_min(asked, all->count);
    return fulmen_sample(r->sampler, logits, r->scheduler->choices, all->ids + all->count - recent,
                         recent, token);
}

/* A model mostly keeps to the rule by itself, so only a token that breaks it costs a mask. Drawing
 * again from the rest gives each of them the share that a mask from the start would. */
static fulmen_status sample_by_rule(fulmen_request *r, float *logits, fulmen_token *token) {
    fulmen_scheduler *s = r->scheduler;
    FM_TRY(sample(r, logits, token));
    if (!r->rule || rule_allows(r, *token)) return r->grammar.status;
    float *masked = memcpy(s->scratch + s->choices, logits, (size_t)s->choices * sizeof *logits);
    FM_TRY(fm_mask_logits(&s->trie, s->tokenizer, s->choices, &r->grammar, r->rule, masked));
    for (const fulmen_token *id = s->special.ids; id < s->special.ids + s->special.count; id++)
        masked[*id] = rule_allows(r, *id) ? logits[*id] : -INFINITY;
    return sample(r, masked, token);
}

static void give_out(fulmen_request *r, fulmen_piece piece) {
    fm_reply *reply = &r->reply;
    fm_bytes *parts[] = {&reply->text, &reply->reasoning};
    piece.text = parts[0]->count ? parts[0]->text : "", piece.text_bytes = parts[0]->count;
    piece.reasoning = parts[1]->count ? parts[1]->text : "",
    piece.reasoning_bytes = parts[1]->count;
    parts[0]->count = parts[1]->count = 0;
    if (r->options.on_piece) r->options.on_piece(r->options.host, &piece);
}

static fulmen_status append(fulmen_request *r, fulmen_token token, fulmen_ending *ending) {
    const fm_span text = visible_text(r, token);
    FM_TRY(fm_add_tokens(&r->prompt.tokens, &token, 1));
    r->info.answer_tokens++;
    FM_TRY(penalize(r, token));
    FM_TRY(fm_add_to_reply(&r->reply, text));
    r->rule = fm_after_text(&r->grammar, r->rule, text.text, text.bytes);
    if (r->reply.part == FM_STOPPED || r->rule == FM_EMPTY_TEXT)
        *ending = FULMEN_FINISHED;
    else if (r->info.answer_tokens == r->options.max_tokens)
        *ending = FULMEN_OUT_OF_TOKENS;
    else if (r->prompt.tokens.count > r->scheduler->context_options.length)
        *ending = FULMEN_OUT_OF_CONTEXT;
    return r->grammar.status;
}

fulmen_status fm_draw(fulmen_request *r, float *logits, fulmen_ending *ending) {
    fulmen_scheduler *s = r->scheduler;
    fulmen_scored_token likeliest[FM_MOST_LIKELIEST];
    fulmen_piece piece = {.likeliest = likeliest};
    const bool has_logprobs = r->options.flags & FULMEN_WITH_LOGPROBS;
    const float *raw = logits;
    double shift = 0;
    if (has_logprobs) {
        FM_TRY(find_logprobs(r, raw, likeliest, &piece.likeliest_count, &shift));
        logits = memcpy(s->scratch, raw, (size_t)s->choices * sizeof *raw);
    }
    adjust(r, logits);
    FM_TRY(sample_by_rule(r, logits, &piece.drawn.token));
    if (has_trait(r, piece.drawn.token, FM_ENDS)) {
        *ending = FULMEN_FINISHED;
        return FULMEN_OK;
    }
    if (has_logprobs) piece.drawn.score = (float)(raw[piece.drawn.token] + shift);
    FM_TRY(append(r, piece.drawn.token, ending));
    give_out(r, piece);
    return FULMEN_OK;
}

void fm_end_answer(fulmen_request *r, fulmen_ending ending, fulmen_status status) {
    const fulmen_status flushed = fm_end_reply(&r->reply);
    if (status == FULMEN_OK) status = flushed;
    give_out(r,
             (fulmen_piece){.drawn.token = -1,
                            .ending = status == FULMEN_OK ? ending : FULMEN_ABORTED,
                            .status = status,
                            .tool_calls = status == FULMEN_OK ? r->reply.tool_calls.text : NULL});
}
