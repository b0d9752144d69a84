/* The one generation loop. A step makes one pass, which has the last token of each request that is
 * answering, and either a chunk of the oldest prompts that are unread or some guesses. */
#include "llm/generate/scheduler.h"

enum {
    MOST_SLOTS = 256,
    /* Answers wait for a chunk of a prompt, so it is only as long as the kernels need. */
    CHUNK_BESIDE_ANSWERS = 128,
    /* In a pass of more rows than this, arithmetic is the limit, and a guess costs as much as a
     * token that is certain. */
    CHEAP_ROWS = 6,
    MOST_DOUBT = 8
};

static fulmen_status fill(fulmen_scheduler *s, const fulmen_scheduler_options *options) {
    const fulmen_model *model = s->model;
    FM_TRY(ENGINE.check_range("options.slots", options->slots, MOST_SLOTS));
    if (!model->tokenizer || fm_has(&model->shape, FM_ENCODES))
        return LLM_UNSUPPORTED("the model %s",
                               model->tokenizer ? "predicts no tokens" : "has no vocabulary");
    if (options->draft) FM_TRY(fm_check_draft(model, options->draft));
    s->tokenizer = model->tokenizer, s->draft = options->draft;
    s->choices = fm_min(model->weights.tokens, s->tokenizer->count);
    s->speculates = !options->never_speculates && !model->shape.state_floats;
    for (fulmen_token token = 0; token < s->choices; token++)
        if (s->tokenizer->entries[token].traits & (FM_CONTROL | FM_ENDS | FM_SUPPRESSED))
            FM_TRY(fm_add_tokens(&s->special, &token, 1));
    fm_start_template(&s->template, s->tokenizer, options->chat_template);

    const int slots = options->slots ? options->slots : 1;
    const int64_t scratch = fm_max(2 * s->choices, s->draft ? s->draft->weights.tokens : 0);
    FM_TRY(LLM_ALLOCATE(&s->scratch, scratch, "the scheduler"));
    FM_TRY(LLM_ALLOCATE(&s->feeds, slots, "the scheduler"));
    FM_TRY(LLM_ALLOCATE_ZEROS(&s->slots, slots, "the scheduler"));
    s->slot_count = slots;
    fulmen_context_options *each = &s->context_options;
    FM_TRY(ENGINE.read_struct("options.context", each, sizeof *each, options->context));
    each->size = sizeof *each;
    FM_TRY(fulmen_context_create(model, each, &s->slots->main.context));
    each->length = s->slots->main.context->length;
    return FULMEN_OK;
}

fulmen_status fulmen_scheduler_create(const fulmen_model *model,
                                      const fulmen_scheduler_options *given,
                                      fulmen_scheduler **scheduler) {
    if (!model || !scheduler) return LLM_INVALID("%s is NULL", model ? "scheduler" : "model");
    fulmen_scheduler_options options;
    FM_TRY(ENGINE.read_struct("options", &options, sizeof options, given));
    fulmen_scheduler *made = NULL;
    FM_TRY(LLM_ALLOCATE_ZEROS(&made, 1, "the scheduler"));
    made->model = model;
    const fulmen_status status = fill(made, &options);
    if (status == FULMEN_OK)
        *scheduler = made;
    else
        fulmen_scheduler_free(made);
    return status;
}

fulmen_status fulmen_request_submit(fulmen_request *request) {
    if (!request) return LLM_INVALID("request is NULL");
    if (request->is_submitted) return LLM_INVALID("the request has been submitted before");
    fulmen_scheduler *s = request->scheduler;
    *(s->newest ? &s->newest->newer : &s->oldest) = request;
    request->older = s->newest, s->newest = request;
    s->unfinished++, request->is_submitted = true;
    return FULMEN_OK;
}

static void finish(fulmen_scheduler *s, fulmen_request *r, fulmen_ending ending,
                   fulmen_status status) {
    *(r->older ? &r->older->newer : &s->oldest) = r->newer;
    *(r->newer ? &r->newer->older : &s->newest) = r->older;
    s->unfinished--;
    if (r->slot) r->slot->request = NULL;
    fm_end_answer(r, ending, status);
}

static fulmen_status cancellation(void) {
    return LLM_FAIL(FULMEN_CANCELLED, "the request was cancelled");
}

void fulmen_scheduler_free(fulmen_scheduler *s) {
    if (!s) return;
    while (s->oldest)
        finish(s, s->oldest, FULMEN_ABORTED, cancellation());
    for (int i = 0; i < s->slot_count; i++) {
        fulmen_context_free(s->slots[i].main.context);
        fulmen_context_free(s->slots[i].draft.context);
        ENGINE.free(s->slots[i].main.held.ids);
        ENGINE.free(s->slots[i].draft.held.ids);
    }
    fm_free_trie(&s->trie);
    fm_free_template(&s->template);
    ENGINE.free(s->special.ids);
    ENGINE.free(s->logits);
    ENGINE.free(s->scratch);
    ENGINE.free(s->feeds);
    ENGINE.free(s->slots);
    ENGINE.free(s);
}

/* Calls `visit` for each request, from the oldest on, and aborts one for which it fails. */
static void for_each(fulmen_scheduler *s, fulmen_status (*visit)(fulmen_request *r, void *plan),
                     void *plan) {
    for (fulmen_request *r = s->oldest, *next = NULL; r; r = next) {
        next = r->newer;
        const fulmen_status status = visit(r, plan);
        if (status != FULMEN_OK) finish(s, r, FULMEN_ABORTED, status);
    }
}

static fulmen_status drop_if_cancelled(fulmen_request *r, void *plan) {
    (void)plan;
    return r->is_cancelled ? cancellation() : FULMEN_OK;
}

typedef struct pass_plan {
    int64_t answering, reading; /* how many requests */
    int64_t prompt_rows;        /* that are still free */
} pass_plan;

static fulmen_status admit(fulmen_request *r, void *argument) {
    pass_plan *plan = argument;
    if (!r->slot) FM_TRY(fm_take_slot(r));
    if (r->slot) ++*(r->info.answer_tokens ? &plan->answering : &plan->reading);
    return FULMEN_OK;
}

static int64_t most_guesses(const fulmen_request *r, const pass_plan *plan) {
    const fulmen_scheduler *s = r->scheduler;
    if (!s->speculates || plan->reading) return 0;
    int64_t most = plan->answering <= 1 ? FM_MOST_GUESSES : CHEAP_ROWS / plan->answering - 1;
    if (r->options.max_tokens)
        most = fm_min(most, r->options.max_tokens - r->info.answer_tokens - 1);
    return fm_min(most, s->context_options.length - r->prompt.tokens.count);
}

/* Appends the tokens that the pass will feed to those that the request's slot holds. */
static fulmen_status add_rows(fulmen_request *r, void *argument) {
    pass_plan *plan = argument;
    if (!r->slot) return FULMEN_OK;
    const fm_tokens *known = &r->prompt.tokens;
    fm_tokens *held = &r->slot->main.held;
    if (!r->info.answer_tokens) {
        if (plan->prompt_rows) FM_TRY(fm_reuse_prefix(r));
        const int64_t count = fm_min(plan->prompt_rows, known->count - held->count);
        plan->prompt_rows -= count;
        return fm_add_tokens(held, known->ids + held->count, count);
    }
    fulmen_token next[1 + FM_MOST_GUESSES] = {known->ids[known->count - 1]};
    const int64_t most = most_guesses(r, plan);
    r->guessed = most > 0 ? fm_guess(r, most, next + 1) : 0;
    return fm_add_tokens(held, next, 1 + r->guessed);
}

/* Every slot that has a context gets a feed, if only an empty one. So the first slot leads every
 * pass, and no other's workspace is ever touched. */
static int64_t list_feeds(fulmen_scheduler *s) {
    int64_t count = 0, rows = 0;
    for (; count < s->slot_count && s->slots[count].main.context; count++) {
        const fm_request_slot *slot = &s->slots[count];
        const fm_tokens *held = &slot->main.held;
        const int64_t start = slot->main.context->position, fed = held->count - start;
        const fulmen_request *r = slot->request;
        const int64_t wanted = fed && held->count >= r->prompt.tokens.count ? 1 + r->guessed : 0;
        s->feeds[count] = (fulmen_feed){slot->main.context, fed ? held->ids + start : NULL, fed,
                                        s->logits + rows * s->model->weights.tokens, wanted};
        rows += wanted;
    }
    return count;
}

/* Draws from each row in turn, for as long as the draws are the tokens that were guessed. */
static void take_logits(fulmen_scheduler *s, fm_request_slot *slot, const fulmen_feed *feed) {
    fulmen_request *r = slot->request;
    const fm_tokens *known = &r->prompt.tokens;
    const int64_t certain = known->count;
    fulmen_ending ending = r->options.max_tokens < 0 ? FULMEN_OUT_OF_TOKENS : FULMEN_GOES_ON;
    fulmen_status status = FULMEN_OK;
    int64_t right = 0;
    for (; !ending; right++) {
        status = fm_draw(r, feed->logits + right * s->model->weights.tokens, &ending);
        if (status == FULMEN_OK && r->is_cancelled && !ending) status = cancellation();
        if (status != FULMEN_OK || ending || right == r->guessed ||
            known->ids[certain + right] != slot->main.held.ids[certain + right])
            break;
    }
    fm_keep_tokens(&slot->main, certain + right);
    r->info.guesses += r->guessed, r->info.right_guesses += right;
    if (r->guessed) r->doubt = (int)fm_clamp(r->doubt + (right ? -1 : 1), 0, MOST_DOUBT);
    if (status != FULMEN_OK || ending) finish(s, r, ending, status);
}

/* After a failed pass, each feed is tried alone, so that a failure reaches only its own request. A
 * cancelled pass has done nothing, and the next step sees why. */
static void run_pass(fulmen_scheduler *s) {
    const int64_t count = list_feeds(s);
    fulmen_request *lone = s->unfinished == 1 && s->oldest->slot ? s->oldest : NULL;
    if (lone) lone->lone_context = lone->slot->main.context;
    const fulmen_status together = fulmen_feed_together(s->feeds, count);
    if (lone) lone->lone_context = NULL;
    for (int64_t i = 0; i < count; i++) {
        const fulmen_feed *feed = &s->feeds[i];
        fm_request_slot *slot = &s->slots[i];
        if (!feed->count) continue;
        fulmen_status status = together;
        if (status != FULMEN_OK && status != FULMEN_CANCELLED && !lone)
            status = fulmen_feed_together(feed, 1);
        if (status != FULMEN_OK) fm_keep_tokens(&slot->main, feed->context->position);
        if (status != FULMEN_OK && status != FULMEN_CANCELLED)
            finish(s, slot->request, FULMEN_ABORTED, status);
        else if (status == FULMEN_OK && feed->rows)
            take_logits(s, slot, feed);
    }
}

/* It is done for each request, so that one for which there is no memory is the one that fails. */
static fulmen_status reserve_logits(fulmen_request *r, void *argument) {
    const pass_plan *plan = argument;
    fulmen_scheduler *s = r->scheduler;
    const int64_t rows = plan->answering + plan->reading + FM_MOST_GUESSES;
    return LLM_RESERVE(&s->logits, &s->logit_room, rows * s->model->weights.tokens, 0);
}

int64_t fulmen_scheduler_step(fulmen_scheduler *s) {
    if (!s) return 0;
    pass_plan plan = {0};
    for_each(s, drop_if_cancelled, NULL);
    for_each(s, admit, &plan);
    for_each(s, reserve_logits, &plan);
    plan.prompt_rows =
        plan.answering ? CHUNK_BESIDE_ANSWERS : s->slots->main.context->workspace.capacity;
    for_each(s, add_rows, &plan);
    if (s->unfinished) run_pass(s);
    return s->unfinished;
}
