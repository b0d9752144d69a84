/* One forward pass: rows of (sequence, position), on their way through the layers. Each step treats
 * a row on its own, or by its own sequence's past, so no bit depends on the other rows of a pass.
 */
#ifndef FM_LLM_PASS_H
#define FM_LLM_PASS_H

#include "llm/model.h"
#include "llm/rows.h"

/* Consecutive tokens of one sequence. They are consecutive rows of the pass. */
typedef struct fm_segment {
    fulmen_context *sequence;
    const fulmen_token *tokens;
    int64_t position, count;
    int64_t wanted; /* the last so many get a row of `results` */
    float *results; /* logits, or an encoder's one embedding */
} fm_segment;

/* The experts that a pass's rows chose. A choice is numbered row·chosen_experts + rank. */
typedef struct fm_routing {
    fm_rows scores;
    int32_t *experts, *places; /* by choice: its expert, and its row among `inputs` */
    float *shares;             /* by choice */
    int32_t *rows;             /* by place: the row of the pass */
    int32_t *starts, *busy;    /* the first place of each expert, and the experts that have any */
    fm_rows inputs, hidden;    /* by place; an expert's outputs replace its inputs */
} fm_routing;

/* What a pass works on. */
typedef struct fm_workspace {
    int64_t capacity; /* in rows */
    fm_segment *segments;
    fm_rows stream, normed, branch;
    float *projected,
        *mixed;        /* the outputs of a block's first product, and the inputs of its last */
    fm_rows rotations; /* for each RoPE, the cosines of its pairs and then their sines */
    fm_rows layer_inputs;
    fm_routing routing;
    float *attention;
    int64_t attention_floats;
    float *logits; /* for more than one sequence, which have theirs apart */
    int64_t logit_floats;
    char *memory; /* of all but the last two, which grow */
} fm_workspace;

/* *x starts as zeros, and needs fm_free_workspace even after a failure. */
fulmen_status fm_start_workspace(fm_workspace *x, const fm_shape *s, int64_t length);
void fm_free_workspace(fm_workspace *x);

/* Replaces *floats if they are fewer than `count`. */
fulmen_status fm_reserve_floats(float **floats, int64_t *room, int64_t count);

/* Makes room for the attention of a sequence of that length. */
fulmen_status fm_reserve_attention(fm_workspace *x, const fm_shape *s, int64_t length, int threads);

typedef struct fm_pass {
    const fm_shape *shape;
    const fm_weights *weights;
    const fm_ops *ops;
    fm_team team;
    fm_workspace *x;
    int64_t segment_count, rows;
    int64_t index; /* of the layer, whose description and weights follow */
    const fm_layer_shape *described;
    const fm_layer *layer;
} fm_pass;

/* Runs the first `segment_count` of the workspace's segments, which fit in it and have valid
 * tokens. Their caches have room. It advances their states, but not their positions. */
fulmen_status fm_forward(fulmen_context *leader, int64_t segment_count);

/* The mixers. They read the outputs of the layer's first product, which they may overwrite. */
fulmen_status fm_mix_by_attention(const fm_pass *p, fm_rows projected, fm_rows mixed);
void fm_mix_by_convolution(const fm_pass *p, fm_rows projected, fm_rows mixed);
void fm_mix_by_delta_net(const fm_pass *p, fm_rows projected, fm_rows mixed);

/* Sends each row of `normed` through the experts that it chooses, and replaces it with their sum.
 */
fulmen_status fm_run_experts(const fm_pass *p);

/* The steps that those are made of. */

typedef void fm_token_fn(const fm_pass *p, const void *job, int64_t row);
void fm_for_each_row(const fm_pass *p, int64_t rows, fm_token_fn *run, const void *job);

/* to = activation(from·weights + beta·to + bias), for so many rows. */
fulmen_status fm_project(const fm_team *team, int64_t rows, fm_rows from, const fm_linear *linear,
                         double beta, fulmen_activation activation, fm_rows to);

/* Without a weight, it only copies, if the two differ. */
void fm_normalize_row(const fm_pass *p, const fm_norm *norm, int64_t width, const float *from,
                      float *to);
void fm_normalize(const fm_pass *p, const fm_norm *norm, fm_rows from, fm_rows to);

#endif
