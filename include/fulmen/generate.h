/* From a prompt or a conversation to an answer, for one request or many at once. Part of
 * libfulmen_llm. See docs/chat.md.
 *
 * An answer depends on its request alone: not on the other requests, on what is cached, on the
 * threads or on speculation. Options structs are as in llm.h. All texts are UTF-8, and end in a
 * zero byte. JSON has the forms of OpenAI's API. Templates and schemas are read by recursion, so
 * unlike the rest of Fulmen these calls may take up to 1 MiB of stack. */
#ifndef FULMEN_GENERATE_H
#define FULMEN_GENERATE_H

#include <fulmen/llm.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Runs requests in shared passes. It serves one thread at a time, but for what is said below. */
typedef struct fulmen_scheduler fulmen_scheduler;
typedef struct fulmen_request fulmen_request;

typedef struct fulmen_scheduler_options {
    size_t size;
    const fulmen_context_options *context; /* of each slot */
    /* How many requests run at once, up to 256; 1 by default. Each slot keeps its last sequence,
     * whose start any later request may reuse. */
    int slots;
    /* Speculation feeds guesses of the next tokens along, and keeps those that prove right. They
     * come from earlier in the sequence, and from a small model with the same vocabulary. */
    bool never_speculates;
    const fulmen_model *draft;
    /* Replaces the model's: Jinja source, or one of FULMEN_TEMPLATE_NAMES. */
    const char *chat_template;
} fulmen_scheduler_options;

#define FULMEN_TEMPLATE_NAMES "chatml", "llama2", "llama3", "mistral-v1", "mistral-v3", "zephyr"

/* A token and a number: a bias to add to its logit, or its log-probability. */
typedef struct fulmen_scored_token {
    fulmen_token token;
    float score;
} fulmen_scored_token;

typedef enum fulmen_ending {
    FULMEN_GOES_ON = 0,
    FULMEN_FINISHED = 1, /* by the model, a stop string or the end of the JSON */
    FULMEN_OUT_OF_TOKENS = 2,
    FULMEN_OUT_OF_CONTEXT = 3,
    FULMEN_ABORTED = 4 /* cancelled, or failed */
} fulmen_ending;

/* One comes for each token of an answer, and then a last one. It lasts until the callback returns.
 * Text comes in whole characters, and is held back while it could be the start of a stop string or
 * a tag. Bytes that can be part of no character become U+FFFD. */
typedef struct fulmen_piece {
    const char *text, *reasoning; /* they may be empty, and may hold zero bytes */
    int64_t text_bytes, reasoning_bytes;
    /* -1 in the last piece. With FULMEN_WITH_LOGPROBS it has its log-probability, and `likeliest`
     * has the top tokens, in order. Both are the model's own, before any bias or penalty. */
    fulmen_scored_token drawn;
    const fulmen_scored_token *likeliest;
    int likeliest_count;
    /* The rest is for the last piece. */
    fulmen_ending ending;
    fulmen_status status;   /* why it was aborted, with fulmen_last_error() */
    const char *tool_calls; /* NULL, or a JSON array of {"name": text, "arguments": JSON text} */
} fulmen_piece;

enum {
    FULMEN_WITH_LOGPROBS = 1,
    FULMEN_NEVER_ENDS = 2, /* no token that ends the text is drawn */
    /* The rest are for messages. */
    FULMEN_REASONS_APART = 4, /* or else reasoning is part of the text, with its tags */
    FULMEN_NO_THINKING = 8,
    /* If the prompt would leave less than an eighth of the context, the oldest turns are left out
     * until it leaves a quarter. System messages at the start stay, and so does the last turn. */
    FULMEN_FORGETS_TURNS = 16,
    FULMEN_CALLS_NO_TOOL = 32,
    FULMEN_MUST_CALL_TOOL = 64,
    FULMEN_ONE_CALL_AT_MOST = 128
};

typedef struct fulmen_request_options {
    size_t size;
    /* The prompt is one of these three. */
    const char *messages; /* a JSON array, for the chat template. Markers in it stay text */
    const char *text;     /* to continue. Markers in it become their tokens */
    const fulmen_token *tokens;
    int64_t token_count;

    const char *tools;              /* a JSON array */
    const char *forced_tool;        /* the name of the one that must be called */
    const char *template_variables; /* a JSON object */
    const char *json_schema;        /* which the text will satisfy, if it ends as FULMEN_FINISHED */

    const fulmen_sampler_options *sampling; /* by default the model's */
    int64_t repeat_last_n;                  /* by default the model's; -1 is all */
    /* Taken from the logit of a token that the answer has: once, and once for each time. */
    double presence_penalty, frequency_penalty;
    const fulmen_scored_token *biases; /* -inf rules a token out */
    int64_t bias_count;

    const char *const *stops; /* up to 16 of 256 bytes. The text ends before the first that comes */
    int64_t stop_count;
    int64_t max_tokens;  /* no limit by default; -1 only reads the prompt */
    int likeliest_count; /* up to 20 */
    unsigned flags;

    /* Called within fulmen_scheduler_step(). It may cancel any request, and after the last piece
     * free its own, but must not use the scheduler. */
    void (*on_piece)(void *host, const fulmen_piece *piece);
    void *host;
} fulmen_request_options;

/* Set `size` to the struct's size before passing one. It lasts until the next step. */
typedef struct fulmen_request_info {
    size_t size;
    const fulmen_token *tokens; /* the prompt's, and then the answer's */
    int64_t prompt_tokens, answer_tokens;
    int64_t cached_tokens;          /* of the prompt, that were not computed again */
    int64_t guesses, right_guesses; /* of speculation */
    int64_t forgotten_messages;
    const char *warnings; /* NULL, or lines about the template; each ends in a newline */
} fulmen_request_info;

/* The models must outlive it. A chat template that is missing or broken fails only the requests
 * that have messages. The caller owns *scheduler. */
FULMEN_API fulmen_status fulmen_scheduler_create(const fulmen_model *model,
                                                 const fulmen_scheduler_options *options,
                                                 fulmen_scheduler **scheduler);

/* Aborts the unfinished requests first. NULL is ignored. */
FULMEN_API void fulmen_scheduler_free(fulmen_scheduler *scheduler);

/* Checks and copies the options, and makes the prompt's tokens. Any thread may call it at any time.
 * A prompt that exceeds the context is FULMEN_TOO_LONG. A message about one option starts with that
 * option's name. The caller owns *request. */
FULMEN_API fulmen_status fulmen_request_create(fulmen_scheduler *scheduler,
                                               const fulmen_request_options *options,
                                               fulmen_request **request);

/* Queues a request at its scheduler, once. It must then live until its last piece. */
FULMEN_API fulmen_status fulmen_request_submit(fulmen_request *request);

/* Runs one pass, for the next tokens of the running requests and a part of the new prompts. Returns
 * how many requests are unfinished. Failures go to the requests that they concern. */
FULMEN_API int64_t fulmen_scheduler_step(fulmen_scheduler *scheduler);

/* The request will be aborted, with FULMEN_CANCELLED, by the next step at the latest. Any thread
 * may call it at any time, and so may a signal handler. NULL is ignored. */
FULMEN_API void fulmen_request_cancel(fulmen_request *request);

/* NULL is ignored. */
FULMEN_API void fulmen_request_free(fulmen_request *request);

FULMEN_API fulmen_status fulmen_get_request(const fulmen_request *request,
                                            fulmen_request_info *info);

#ifdef __cplusplus
}
#endif

#endif
