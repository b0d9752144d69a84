/* The state of a sequence's recurrent layers. Unlike a cache, it cannot forget its last tokens. So
 * a rewound sequence goes back to a copy of an earlier state, and runs its tokens again from there.
 */
#ifndef FM_LLM_STATE_H
#define FM_LLM_STATE_H

#include "llm/shape.h"

#include <fulmen/tokenizer.h>

enum { FM_COPIES = 2, FM_NOWHERE = -1 };

typedef struct fm_state {
    int64_t floats; /* 0 for a model without such layers, for which these functions do nothing */
    float *now;     /* the copies follow it */
    int64_t position, copy_positions[FM_COPIES]; /* the tokens that each has seen, or FM_NOWHERE */
    fulmen_token *tokens;                        /* all that the sequence holds */
} fm_state;

/* *state starts as zeros, and needs fm_free_state even after a failure. */
fulmen_status fm_start_state(fm_state *state, const fm_shape *shape, int64_t length);
void fm_free_state(fm_state *state);

/* Gives up whatever has seen more than so many tokens. */
void fm_rewind_state(fm_state *state, int64_t position);

/* If the state was given up, it becomes the latest copy, or else that of an empty sequence. */
void fm_restore_state(fm_state *state);

/* Copies the state over the oldest copy. */
void fm_save_state(fm_state *state);

#endif
