/* A sequence, and the means to run a pass on it. */
#ifndef FM_LLM_CONTEXT_H
#define FM_LLM_CONTEXT_H

#include "llm/cache.h"
#include "llm/pass.h"
#include "llm/state.h"

#include <stdatomic.h>

struct fulmen_context {
    const fulmen_model *model;
    fm_team team;
    int64_t length, position;
    atomic_bool is_cancelled;
    fm_cache cache;
    fm_state state;
    double turns[FM_ROPES][FM_LARGEST_HEAD / 2]; /* LongRoPE's follow from the length */
    fm_workspace workspace;
};

/* Checks that tokens are in the model's vocabulary. */
fulmen_status fm_check_tokens(const fulmen_model *model, const fulmen_token *tokens, int64_t count);

#endif
