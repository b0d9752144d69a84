/* Operations on dense f32 vectors. An output may be an input; those of fulmen/ops.h behave as it
 * says. The bits of a result depend on the values and n alone. */
#ifndef FM_KERNEL_OPS_H
#define FM_KERNEL_OPS_H

#include <stdbool.h>
#include <stdint.h>

typedef void fm_unary_fn(int64_t n, const float *x, float *out);
typedef void fm_binary_fn(int64_t n, const float *x, const float *y, float *out);

/* How a gate g lets a value v through; σ is the logistic function. */
typedef enum fm_gate {
    FM_GATE_SILU,    /* g·σ(g)·v */
    FM_GATE_GELU,    /* the same with GELU's approximation by tanh */
    FM_GATE_CLAMPED, /* g·σ(1.702g)·(v + 1), with g at most 7 and v within ±7 */
    FM_GATE_SIGMOID  /* σ(g)·v */
} fm_gate;

/* One token for one head of a Gated DeltaNet, whose memory M is size × size:
 *     M = decay·M,  M += strength·key·(value - Mᵀ·key)ᵀ,  out = Mᵀ·query */
typedef struct fm_delta_step {
    int64_t size;
    float decay, strength;
    const float *query, *key, *value;
} fm_delta_step;

typedef struct fm_ops {
    float (*dot)(int64_t n, const float *x, const float *y);
    float (*sum)(int64_t n, const float *x);
    float (*max)(int64_t n, const float *x);
    int64_t (*argmax)(int64_t n, const float *x);
    /* y = alpha·x + beta·y */
    void (*combine)(int64_t n, float alpha, const float *x, float beta, float *y);
    void (*scale)(int64_t n, float factor, const float *x, float *out);
    fm_binary_fn *add, *multiply;
    fm_binary_fn *add_products; /* out += x·y */
    /* Softmax without its division: out = exp(x - *max). Returns their sum. */
    float (*exponentiate)(int64_t n, const float *x, float *out, float *max);
    void (*rms_norm)(int64_t n, const float *x, const float *weight, float epsilon, float *out);
    void (*layer_norm)(int64_t n, const float *x, const float *weight, const float *bias,
                       float epsilon, float *out);
    fm_unary_fn *softmax, *silu, *gelu;
    void (*gate)(fm_gate kind, int64_t n, const float *gates, const float *values, float *out);
    /* cap·tanh(x/cap) */
    void (*soft_cap)(int64_t n, float cap, const float *x, float *out);
    void (*delta_rule)(const fm_delta_step *step, float *memory, float *out);
    /* Scales a dense matrix whose sides are cut into blocks of 32: down its columns, or else along
     * its rows. The scales form a dense matrix too, and `cols` is a multiple of 32. */
    void (*widen)(int64_t rows, int64_t cols, const int8_t *x, const float *scales,
                  bool blocks_run_down, float *out);
    /* Rounds to nearest. */
    void (*to_f16)(int64_t n, const float *x, uint16_t *out);
} fm_ops;

#endif
