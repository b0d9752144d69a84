/* Rotary position embeddings, with linear scaling, YaRN (Peng et al., 2023) and factors by pair. */
#ifndef FM_LLM_ROPE_H
#define FM_LLM_ROPE_H

#include "llm/keys.h"

enum { FM_LARGEST_HEAD = 1024 };

typedef struct fm_rope {
    int64_t rotated; /* the first so many elements of each head */
    double base, stretch;
    double magnitude; /* of a rotated pair, over what it was */
    int64_t original_length;
    /* With YaRN, pairs that turn more often than the first of these within the original length are
     * not stretched, and those that turn less often than the second are. Without, they are 0. */
    double fast_turns, slow_turns;
} fm_rope;

fulmen_status fm_read_rope(fm_keys *keys, int64_t head_size, int64_t trained_length, fm_rope *rope);

/* Reads how many elements are rotated. */
fulmen_status fm_read_rotated(fm_keys *keys, const char *suffix, int64_t head_size, fm_rope *rope);

/* The angle of each pair, for each position. `factors` may be NULL; each divides its pair's angle.
 */
void fm_find_turns(const fm_rope *rope, const float *factors, double *turns);

/* Writes the cosines of the pairs at a position, and then their sines. */
void fm_find_rotation(const fm_rope *rope, const double *turns, int64_t position, float *rotation);

void fm_rotate(const fm_rope *rope, bool by_halves, const float *rotation, float *head);

#endif
