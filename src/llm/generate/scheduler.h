/* The scheduler and its requests. */
#ifndef FM_LLM_GENERATE_SCHEDULER_H
#define FM_LLM_GENERATE_SCHEDULER_H

#include "llm/chat/prompt.h"
#include "llm/chat/reply.h"
#include "llm/context.h"
#include "llm/schema/mask.h"

enum { FM_MOST_LIKELIEST = 20, FM_MOST_GUESSES = 15 };

/* A context, and the tokens that it holds. Within a step, those being fed follow them. */
typedef struct fm_held_sequence {
    fulmen_context *context;
    fm_tokens held;
} fm_held_sequence;

typedef struct fm_request_slot {
    fm_held_sequence main, draft; /* their contexts are made at their first use */
    fulmen_request *request;      /* NULL if it is free */
    int64_t last_use;
} fm_request_slot;

/* fulmen_request_create() reads only the first group, which never changes. */
struct fulmen_scheduler {
    const fulmen_model *model, *draft;
    const fulmen_tokenizer *tokenizer;
    fulmen_context_options context_options; /* with the length filled in */
    int64_t choices;                        /* the tokens that have both a logit and a text */
    fm_tokens special;                      /* those that are markers, ends or suppressed */
    fm_template template;
    bool speculates;
    int slot_count;

    fm_request_slot *slots;
    fulmen_feed *feeds;              /* one for each slot */
    fulmen_request *oldest, *newest; /* the unfinished requests are a list, in their order */
    int64_t unfinished, clock;
    float *logits, *scratch; /* the second has two rows */
    int64_t logit_room;
    fm_token_trie trie;
};

struct fulmen_request {
    fulmen_scheduler *scheduler;
    fulmen_request_options options; /* its pointers are stale, but for the callback's */
    bool is_chat;
    fm_prompt prompt; /* the answer's tokens are appended to its own */
    fulmen_request_info info;
    json_t *tools;

    fulmen_sampler *sampler;
    fulmen_scored_token *adjustments; /* the biases, and then the penalties of each token so far */
    int64_t adjustment_count, adjustment_room;
    fm_grammar grammar;
    fm_rule rule; /* what the rest of the answer must match, or FM_NO_TEXT if it is free */
    fm_reply reply;

    bool is_submitted;
    fulmen_request *older, *newer;
    fm_request_slot *slot; /* NULL while it waits */
    int64_t guessed;       /* the tokens of the running pass that are guesses */
    int doubt;             /* grows when guesses are wrong, and makes them shorter */
    atomic_bool is_cancelled;
    _Atomic(fulmen_context *) lone_context; /* of a pass that runs for this request alone */
};

/* draw.c: chooses the next token from a row of logits, which it changes, and gives out its piece.
 * Sets *ending if the answer is over. */
fulmen_status fm_draw(fulmen_request *request, float *logits, fulmen_ending *ending);

/* Gives out the last piece, after which the request may be gone. */
void fm_end_answer(fulmen_request *request, fulmen_ending ending, fulmen_status status);

/* slots.c: gives a request the free slot that suits it best, if there is one. */
fulmen_status fm_take_slot(fulmen_request *request);

/* Lets the request's slot start with as much of its prompt as any slot holds. */
fulmen_status fm_reuse_prefix(fulmen_request *request);

/* Keeps the first `count` tokens. */
void fm_keep_tokens(fm_held_sequence *sequence, int64_t count);

/* guess.c: writes up to `most` guesses of the tokens after the request's, and returns how many. */
int64_t fm_guess(fulmen_request *request, int64_t most, fulmen_token *guesses);
fulmen_status fm_check_draft(const fulmen_model *model, const fulmen_model *draft);

#endif
