#include "llm/rope.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

fulmen_status fm_read_rotated(fm_keys *keys, const char *suffix, int64_t head_size, fm_rope *rope) {
    rope->rotated = head_size;
    FM_TRY(fm_read_size(keys, suffix, head_size, &rope->rotated));
    if (rope->rotated % 2 == 0) return FULMEN_OK;
    return LLM_BAD_FILE("a head has %" PRId64 " elements to rotate; RoPE needs an even number",
                        rope->rotated);
}

fulmen_status fm_read_rope(fm_keys *keys, int64_t head_size, int64_t trained_length,
                           fm_rope *rope) {
    *rope = (fm_rope){.base = 10000, .magnitude = 1, .original_length = trained_length};
    FM_TRY(fm_read_rotated(keys, "rope.dimension_count", head_size, rope));
    FM_TRY(fm_read_real(keys, "rope.freq_base", 1, FLT_MAX, &rope->base));
    FM_TRY(fm_read_real(keys, "rope.scaling.attn_factor", 0, 1000, &rope->magnitude));
    FM_TRY(fm_read_size(keys, "rope.scaling.original_context_length", INT64_MAX,
                        &rope->original_length));
    double factor = 0, fast = 32, slow = 1, damping = 0;
    FM_TRY(fm_read_real(keys, "rope.scale_linear", 0, FLT_MAX, &factor));
    FM_TRY(fm_read_real(keys, "rope.scaling.factor", 0, FLT_MAX, &factor));
    FM_TRY(fm_read_real(keys, "rope.scaling.yarn_beta_fast", FLT_MIN, FLT_MAX, &fast));
    FM_TRY(fm_read_real(keys, "rope.scaling.yarn_beta_slow", FLT_MIN, FLT_MAX, &slow));
    FM_TRY(fm_read_real(keys, "rope.scaling.yarn_log_multiplier", 0, 1000, &damping));

    const char *kind = "linear";
    FM_TRY(fm_llm_text(keys->file, fm_use_key(keys, "rope.scaling.type"), &kind));
    rope->stretch = factor != 0 && strcmp(kind, "none") != 0 ? factor : 1;
    if (strcmp(kind, "yarn") == 0) {
        const double growth = 0.1 * log(fmax(rope->stretch, 1));
        rope->fast_turns = fast, rope->slow_turns = slow;
        rope->magnitude *= (1 + growth) / (1 + damping * growth);
    } else if (strcmp(kind, "linear") != 0 && strcmp(kind, "longrope") != 0 &&
               strcmp(kind, "none") != 0) {
        return LLM_UNSUPPORTED("%s is %s; Fulmen implements none, linear, yarn and longrope",
                               keys->last, QUOTED(kind));
    }
    return FULMEN_OK;
}

/* The number, not always whole, of the pair that turns so often within the original length. */
static double pair_that_turns(const fm_rope *rope, double turns) {
    const double circle = 6.283185307179586;
    return (double)rope->rotated / 2 * log((double)rope->original_length / (turns * circle)) /
           log(rope->base);
}

static double stretched_share(const fm_rope *rope, int64_t pair) {
    if (rope->fast_turns == 0) return 1;
    const double first = fmax(floor(pair_that_turns(rope, rope->fast_turns)), 0);
    const double last =
        fmin(ceil(pair_that_turns(rope, rope->slow_turns)), (double)rope->rotated - 1);
    return fmin(fmax(((double)pair - first) / fmax(last - first, 0.001), 0), 1);
}

void fm_find_turns(const fm_rope *rope, const float *factors, double *turns) {
    for (int64_t pair = 0; pair < rope->rotated / 2; pair++) {
        const double power = -2 * (double)pair / (double)rope->rotated;
        const double plain = pow(rope->base, power) / (factors ? factors[pair] : 1);
        const double share = stretched_share(rope, pair);
        turns[pair] = plain / rope->stretch * share + plain * (1 - share);
    }
}

void fm_find_rotation(const fm_rope *rope, const double *turns, int64_t position, float *rotation) {
    const int64_t pairs = rope->rotated / 2;
    for (int64_t i = 0; i < pairs; i++) {
        const double angle = (double)position * turns[i];
        rotation[i] = (float)(cos(angle) * rope->magnitude);
        rotation[pairs + i] = (float)(sin(angle) * rope->magnitude);
    }
}

void fm_rotate(const fm_rope *rope, bool by_halves, const float *rotation, float *head) {
    const int64_t pairs = rope->rotated / 2;
    const int64_t stride = by_halves ? 1 : 2, partner = by_halves ? pairs : 1;
    const float *cosines = rotation, *sines = rotation + pairs;
    for (int64_t i = 0; i < pairs; i++) {
        float *pair = head + i * stride;
        const float x = pair[0], y = pair[partner];
        pair[0] = x * cosines[i] - y * sines[i];
        pair[partner] = x * sines[i] + y * cosines[i];
    }
}
