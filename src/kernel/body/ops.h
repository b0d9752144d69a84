/* Makes the table of kernel/ops.h. The file that includes this has included the f32 vector
 * operations, and defines OPS, the table's symbol, and optionally VEC_MAX(a, b): a > b ? a : b. */
#include "kernel/body/activations.h"

#if !defined(VEC_MAX)
#define VEC_MAX(a, b) choose((bits)((a) > (b)), a, b)
#endif

enum {
    CHAINS = 4, /* independent sums, to hide an addition's latency */
    STEP = CHAINS * LANES,
    STRETCH = 4096 /* elements that are summed in f32; stretches are summed in f64 */
};

FM_INLINE vec vec_at(const float *x) {
    return vec_load((const char *)x);
}

FM_INLINE bits first_lanes(int64_t count) {
    static const int32_t index[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (bits)vec_load((const char *)index) < (int32_t)count;
}

/* Up to LANES elements, then zeros. */
FM_INLINE vec tail_at(const float *x, int64_t count) {
    return vec_load_part((const char *)x, part_of((int)count));
}

FM_INLINE float sum_of_lanes(vec x) {
    quad sums;
    vec_sum_four(&sums, (vec[]){x, x, x, x});
    return sums[0];
}

FM_INLINE float max_of_lanes(vec x) {
    float lanes[LANES];
    vec_store((char *)lanes, x);
    FM_UNROLL for (int level = 1; level <= LANES_SHIFT; level++) {
        const int half = LANES >> level;
        FM_UNROLL for (int i = 0; i < half; i++) {
            lanes[i] = lanes[i] > lanes[i + half] ? lanes[i] : lanes[i + half];
        }
    }
    return lanes[0];
}

/* Σ x·y, or Σ x without a y. */
FM_INLINE double sum_stretches(int64_t n, const float *x, const float *y, bool has_y) {
    double total = 0;
    for (int64_t i = 0; i < n;) {
        const int64_t end = fm_min(n, i + STRETCH);
        vec sums[CHAINS] = {0}, factor = vec_splat(1);
        for (; i + STEP <= end; i += STEP) {
            FM_UNROLL for (ptrdiff_t c = 0; c < CHAINS; c++) {
                if (has_y) factor = vec_at(y + i + c * LANES);
                sums[c] = vec_fma(vec_at(x + i + c * LANES), factor, sums[c]);
            }
        }
        vec sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        for (; i < end; i += LANES) {
            const int64_t count = fm_min(end - i, LANES);
            if (has_y) factor = tail_at(y + i, count);
            sum = vec_fma(tail_at(x + i, count), factor, sum);
        }
        total += sum_of_lanes(sum);
    }
    return total;
}

FM_NOINLINE static double wide_dot(int64_t n, const float *x, const float *y) {
    return sum_stretches(n, x, y, true);
}

static float dot(int64_t n, const float *x, const float *y) {
    return (float)wide_dot(n, x, y);
}

static float sum(int64_t n, const float *x) {
    return (float)sum_stretches(n, x, NULL, false);
}

FM_INLINE bits is_nan(vec x) {
    return ((bits)x & INT32_MAX) > (bits)vec_splat(INFINITY);
}

/* NaNs are passed over, unless it `heeds_nan`. */
FM_INLINE float largest(int64_t n, const float *x, bool heeds_nan) {
    const vec least = vec_splat(-INFINITY);
    vec tops[CHAINS] = {least, least, least, least};
    bits nans = {0};
    int64_t i = 0;
    for (; i + STEP <= n; i += STEP) {
        FM_UNROLL for (ptrdiff_t c = 0; c < CHAINS; c++) {
            const vec next = vec_at(x + i + c * LANES);
            tops[c] = VEC_MAX(next, tops[c]);
            nans |= is_nan(next);
        }
    }
    FM_UNROLL for (int c = 1; c < CHAINS; c++) tops[0] = VEC_MAX(tops[c], tops[0]);
    for (; i < n; i += LANES) {
        const int64_t count = fm_min(n - i, LANES);
        const vec next = choose(first_lanes(count), tail_at(x + i, count), least);
        tops[0] = VEC_MAX(next, tops[0]);
        nans |= is_nan(next);
    }
    const bool has_nan = heeds_nan && sum_of_lanes(__builtin_convertvector(nans, vec)) != 0;
    return has_nan ? NAN : max_of_lanes(tops[0]);
}

FM_NOINLINE static float max(int64_t n, const float *x) {
    return largest(n, x, true);
}

/* Finds the stretch with vectors, and only then the element. */
static int64_t argmax(int64_t n, const float *x) {
    enum { SHORT_STRETCH = 1024 };
    int64_t best = 0;
    float top = -INFINITY;
    for (int64_t i = 0; i < n && !isnan(top); i += SHORT_STRETCH) {
        const float next = max(fm_min(n - i, SHORT_STRETCH), x + i);
        if (!(next <= top)) top = next, best = i;
    }
    while (best < n - 1 && x[best] != top && !isnan(x[best]))
        best++;
    return best;
}

FM_INLINE vec sigmoid(vec x) {
    const vec e = exp_of_negative(-magnitude_up_to(x, 88), vec_splat(0));
    return choose((bits)(x < 0), e, vec_splat(1)) / (e + 1.0F);
}

/* A NaN passes through. */
FM_INLINE vec at_most(vec x, float limit) {
    return choose((bits)(x > limit), vec_splat(limit), x);
}

FM_INLINE vec tanh_of(vec x) {
    const vec e = exp_of_negative(-magnitude_up_to(x + x, 88), vec_splat(0));
    const vec size = (1.0F - e) / (1.0F + e);
    return choose(is_nan(x), x, choose((bits)(x < 0), -size, size));
}

typedef enum formula {
    COMBINE,
    SCALE,
    SCALE_BY_BOTH,
    SHIFT,
    ADD,
    MULTIPLY,
    ADD_PRODUCTS,
    SILU,
    GELU,
    SOFT_CAP,
    SILU_GATE,
    GELU_GATE,
    CLAMPED_GATE,
    SIGMOID_GATE
} formula;

FM_INLINE vec apply(formula f, vec x, vec y, vec old, float alpha, float beta) {
    switch (f) {
    case COMBINE: return vec_fma(vec_splat(alpha), x, y * beta);
    case SCALE: return x * alpha;
    case SCALE_BY_BOTH: return x * alpha * y;
    case ADD: return x + y;
    case MULTIPLY: return x * y;
    case SHIFT: return x + alpha;
    case ADD_PRODUCTS: return vec_fma(x, y, old);
    case SILU: return silu(x);
    case SOFT_CAP: return tanh_of(x * beta) * alpha;
    case SILU_GATE: return silu(x) * y;
    case GELU_GATE:
        return x * sigmoid(x * vec_fma(x * x, vec_splat(0.0713548163F), vec_splat(1.59576912F))) *
               y;
    case CLAMPED_GATE:
        return at_most(x, 7) * sigmoid(at_most(x, 7) * 1.702F) *
               (1.0F - at_most(-at_most(y, 7), 7));
    case SIGMOID_GATE: return sigmoid(x) * y;
    default: return gelu(x);
    }
}

FM_INLINE void map(formula f, int64_t n, const float *x, const float *y, float alpha, float beta,
                   float *out) {
    const float *old = f == ADD_PRODUCTS ? out : x;
    int64_t i = 0;
    for (; i + LANES <= n; i += LANES)
        vec_store((char *)(out + i),
                  apply(f, vec_at(x + i), vec_at(y + i), vec_at(old + i), alpha, beta));
    if (i == n) return;
    const vec last = apply(f, tail_at(x + i, n - i), tail_at(y + i, n - i), tail_at(old + i, n - i),
                           alpha, beta);
    vec_store_part((char *)(out + i), last, part_of((int)(n - i)));
}

static void combine(int64_t n, float alpha, const float *x, float beta, float *y) {
    map(COMBINE, n, x, y, alpha, beta, y);
}

static void scale(int64_t n, float factor, const float *x, float *out) {
    map(SCALE, n, x, x, factor, 0, out);
}

static void add(int64_t n, const float *x, const float *y, float *out) {
    map(ADD, n, x, y, 0, 0, out);
}

static void multiply(int64_t n, const float *x, const float *y, float *out) {
    map(MULTIPLY, n, x, y, 0, 0, out);
}

static void map_silu(int64_t n, const float *x, float *out) {
    map(SILU, n, x, x, 0, 0, out);
}

static void map_gelu(int64_t n, const float *x, float *out) {
    map(GELU, n, x, x, 0, 0, out);
}

static void rms_norm(int64_t n, const float *x, const float *weight, float epsilon, float *out) {
    const float factor = (float)(1 / sqrt(wide_dot(n, x, x) / (double)n + epsilon));
    if (weight)
        map(SCALE_BY_BOTH, n, x, weight, factor, 0, out);
    else
        scale(n, factor, x, out);
}

static void layer_norm(int64_t n, const float *x, const float *weight, const float *bias,
                       float epsilon, float *out) {
    map(SHIFT, n, x, x, -sum(n, x) / (float)n, 0, out);
    rms_norm(n, out, weight, epsilon, out);
    add(n, out, bias, out);
}

static void add_products(int64_t n, const float *x, const float *y, float *out) {
    map(ADD_PRODUCTS, n, x, y, 0, 0, out);
}

static void gate(fm_gate kind, int64_t n, const float *gates, const float *values, float *out) {
    switch (kind) {
    case FM_GATE_SILU: map(SILU_GATE, n, gates, values, 0, 0, out); break;
    case FM_GATE_GELU: map(GELU_GATE, n, gates, values, 0, 0, out); break;
    case FM_GATE_CLAMPED: map(CLAMPED_GATE, n, gates, values, 0, 0, out); break;
    case FM_GATE_SIGMOID: map(SIGMOID_GATE, n, gates, values, 0, 0, out); break;
    }
}

static void soft_cap(int64_t n, float cap, const float *x, float *out) {
    map(SOFT_CAP, n, x, x, cap, 1 / cap, out);
}

/* The columns of the memory are independent. This takes so many vectors of them, or part of one. */
FM_INLINE void delta_rule_on_columns(const fm_delta_step *s, int64_t first, int vectors,
                                     bool is_part, float *memory, float *out) {
    const int64_t size = s->size;
    const part lanes = part_of((int)fm_min(size - first, LANES));
    vec changes[CHAINS] = {0}, results[CHAINS] = {0};
    FM_NO_UNROLL for (int64_t i = 0; i < size; i++) {
        FM_UNROLL for (ptrdiff_t v = 0; v < vectors; v++) {
            const vec m =
                load((char *)(memory + i * size + first + v * LANES), FULMEN_F32, is_part, lanes);
            changes[v] = vec_fma(vec_splat(s->key[i]), m, changes[v]);
        }
    }
    FM_UNROLL for (ptrdiff_t v = 0; v < vectors; v++) {
        const vec value =
            load((const char *)(s->value + first + v * LANES), FULMEN_F32, is_part, lanes);
        changes[v] = vec_fma(changes[v], vec_splat(-s->decay), value) * s->strength;
    }
    const vec decay = vec_splat(s->decay);
    FM_NO_UNROLL for (int64_t i = 0; i < size; i++) {
        const vec key = vec_splat(s->key[i]), query = vec_splat(s->query[i]);
        FM_UNROLL for (ptrdiff_t v = 0; v < vectors; v++) {
            char *at = (char *)(memory + i * size + first + v * LANES);
            const vec m = vec_fma(key, changes[v], load(at, FULMEN_F32, is_part, lanes) * decay);
            store(at, m, is_part, lanes);
            results[v] = vec_fma(query, m, results[v]);
        }
    }
    FM_UNROLL for (ptrdiff_t v = 0; v < vectors; v++)
        store((char *)(out + first + v * LANES), results[v], is_part, lanes);
}

static void delta_rule(const fm_delta_step *step, float *memory, float *out) {
    const fm_delta_step s = *step;
    int64_t first = 0;
    for (; first + STEP <= s.size; first += STEP)
        delta_rule_on_columns(&s, first, CHAINS, false, memory, out);
    for (; first < s.size; first += LANES)
        delta_rule_on_columns(&s, first, 1, true, memory, out);
}

static void widen(int64_t rows, int64_t cols, const int8_t *x, const float *scales,
                  bool blocks_run_down, float *out) {
    enum { BLOCK = 32 };
    for (int64_t i = 0; i < rows; i++) {
        for (int64_t j = 0; j < cols; j += LANES, x += LANES, out += LANES) {
            bits codes = {0};
            FM_UNROLL for (int lane = 0; lane < LANES; lane++) codes[lane] = (int32_t)x[lane];
            vec scale = vec_splat(scales[(i * cols + j) / BLOCK]);
            if (blocks_run_down) scale = vec_at(scales + i / BLOCK * cols + j);
            vec_store((char *)out, __builtin_convertvector(codes, vec) * scale);
        }
    }
}

/* A NaN passes through. */
FM_INLINE vec exp_below(vec x, float top) {
    const vec floor = vec_splat(-88), gap = x - top;
    return exp_of_negative(VEC_MAX(floor, gap), vec_splat(0));
}

static float exponentiate(int64_t n, const float *x, float *out, float *top) {
    const float shift = *top = largest(n, x, false);
    double total = 0;
    for (int64_t i = 0; i < n;) {
        const int64_t end = fm_min(n, i + STRETCH);
        vec sums = {0};
        for (; i + LANES <= end; i += LANES) {
            const vec e = exp_below(vec_at(x + i), shift);
            vec_store((char *)(out + i), e);
            sums += e;
        }
        if (i < end) {
            const vec rest =
                choose(first_lanes(end - i), tail_at(x + i, end - i), vec_splat(shift));
            const vec e = exp_below(rest, shift);
            vec_store_part((char *)(out + i), e, part_of((int)(end - i)));
            sums += (vec)((bits)e & first_lanes(end - i));
            i = end;
        }
        total += sum_of_lanes(sums);
    }
    return (float)total;
}

static void softmax(int64_t n, const float *x, float *out) {
    float top = 0;
    if (n) scale(n, 1 / exponentiate(n, x, out, &top), out, out);
}

typedef uint32_t unsigned_bits __attribute__((vector_size(sizeof(vec))));
typedef uint16_t f16_codes __attribute__((vector_size(sizeof(vec) / 2)));

FM_INLINE f16_codes f16_of(vec x) {
    const bits magnitude = (bits)x & INT32_MAX;
    /* In [0.5, 1) an f32's last place is that of a subnormal f16, so the addition rounds. */
    const bits subnormal = (bits)((vec)magnitude + 0.5F) - (bits)vec_splat(0.5F);
    const bits rebiased = magnitude - ((127 - 15) << 23);
    const bits normal = (rebiased + 0xfff + (rebiased >> 13 & 1)) >> 13;
    vec code = choose(magnitude < (bits)vec_splat(0x1p-14F), (vec)subnormal, (vec)normal);
    code = choose(magnitude < (bits)vec_splat(0x1p16F), code, (vec)(0x7c00 | (is_nan(x) & 0x200)));
    const unsigned_bits sign = (unsigned_bits)x >> 16 & 0x8000;
    return __builtin_convertvector((unsigned_bits)code | sign, f16_codes);
}

static void to_f16(int64_t n, const float *x, uint16_t *out) {
    int64_t i = 0;
    for (; i + LANES <= n; i += LANES) {
        const f16_codes codes = f16_of(vec_at(x + i));
        memcpy(out + i, &codes, sizeof codes);
    }
    if (i == n) return;
    const f16_codes codes = f16_of(tail_at(x + i, n - i));
    memcpy(out + i, &codes, (size_t)(n - i) * sizeof *out);
}

const fm_ops OPS = {.dot = dot,
                    .sum = sum,
                    .max = max,
                    .argmax = argmax,
                    .combine = combine,
                    .scale = scale,
                    .add = add,
                    .multiply = multiply,
                    .exponentiate = exponentiate,
                    .rms_norm = rms_norm,
                    .softmax = softmax,
                    .silu = map_silu,
                    .gelu = map_gelu,
                    .add_products = add_products,
                    .layer_norm = layer_norm,
                    .gate = gate,
                    .soft_cap = soft_cap,
                    .delta_rule = delta_rule,
                    .widen = widen,
                    .to_f16 = to_f16};
