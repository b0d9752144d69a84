/* The last pass over C: C = activation(alpha·sums + beta·C + bias).
 *
 * The sums are those of the parts of k, added in order. They come as a batch of k matrices in A's
 * place; with k = 0 there are none. The bias comes in B's place, with C's shape and a stride of
 * zero, or at address 0 if there is none. The activation follows the usual parameters. */
#include "base/compiler.h"
#include "gpu/kernels/families.h"

enum {
    ROWS = 4,  /* of a thread, which has one column */
    UNROLL = 8 /* parts whose loads are in flight together */
};

static const double log2_e = 1.4426950408889634;

static value exp_of(fulmen_ptx *p, value x) {
    return fulmen_ptx_op1(p, FULMEN_PTX_EXP2, mul(p, x, f32(p, log2_e)));
}

/* u·Φ(-u), by the fit of kernel/body/activations.h. */
static value gelu_tail(fulmen_ptx *p, value u) {
    static const float fit[] = {0.035673403F, -0.157197812F, 0.206345097F, -0.0536764351F,
                                0.128558046F, 0.099914521F,  0.120753798F, 0.119629309F};
    const value t =
        fulmen_ptx_op2(p, FULMEN_PTX_DIV, f32(p, 1), mad(p, u, f32(p, 0.3F), f32(p, 1)));
    value sum = f32(p, fit[0]);
    for (size_t i = 1; i < FM_COUNT(fit); i++)
        sum = mad(p, sum, t, f32(p, fit[i]));
    const value gauss = exp_of(p, mul(p, u, mul(p, u, f32(p, -0.5))));
    return mul(p, mul(p, mul(p, u, t), sum), gauss);
}

/* u / (1 + exp(u)) */
static value silu_tail(fulmen_ptx *p, value u) {
    const value e = exp_of(p, fulmen_ptx_op1(p, FULMEN_PTX_NEG, u));
    const value above = mul(p, u, e);
    return fulmen_ptx_op2(p, FULMEN_PTX_DIV, above, add(p, e, f32(p, 1)));
}

/* GELU and SiLU are ReLU less a tail that depends on |x| alone, and is zero from 128 on. */
static void activate(fulmen_ptx *p, value activation, value x) {
    fulmen_ptx_if(p, apply_by(p, FULMEN_PTX_NE, activation, FULMEN_IDENTITY));
    const value u = least(p, fulmen_ptx_op1(p, FULMEN_PTX_ABS, x), f32(p, 128));
    fulmen_ptx_assign(p, x, choose(p, below(p, x, f32(p, 0)), f32(p, 0), x));
    fulmen_ptx_if(p, apply_by(p, FULMEN_PTX_EQ, activation, FULMEN_GELU));
    fulmen_ptx_assign(p, x, sub(p, x, gelu_tail(p, u)));
    fulmen_ptx_end(p);
    fulmen_ptx_if(p, apply_by(p, FULMEN_PTX_EQ, activation, FULMEN_SILU));
    fulmen_ptx_assign(p, x, sub(p, x, silu_tail(p, u)));
    fulmen_ptx_end(p);
    fulmen_ptx_end(p);
}

static value load_or_zero(fulmen_ptx *p, value condition, value address) {
    value x = zero_variable(p, FULMEN_PTX_F32);
    fulmen_ptx_when(p, condition);
    load(p, FULMEN_PTX_F32, &x, 1, address, 0);
    return x;
}

static void add_parts(const fm_gpu_frame *frame, value col, const value *has_row,
                      const value *sums) {
    fulmen_ptx *p = frame->p;
    const value part = zero_variable(p, FULMEN_PTX_U32);
    const value top = fm_gpu_address(p, &frame->sides[0], u32(p, 0), col);
    fulmen_ptx_loop(p);
    fulmen_ptx_while(p, below(p, part, frame->k));
    value terms[UNROLL][ROWS];
    for (int u = 0; u < UNROLL; u++) {
        const value exists = below(p, add_by(p, part, u), frame->k);
        for (int i = 0; i < ROWS; i++) {
            const value address = fulmen_ptx_index(p, top, frame->sides[0].outer_stride, i);
            terms[u][i] = load_or_zero(p, both(p, exists, has_row[i]), address);
        }
        advance(p, top, frame->a_batch_stride, 1);
    }
    for (int u = 0; u < UNROLL; u++)
        for (int i = 0; i < ROWS; i++)
            fulmen_ptx_assign(p, sums[i], add(p, sums[i], terms[u][i]));
    increase(p, part, UNROLL);
    fulmen_ptx_end(p);
}

static void write_kernel(const fm_gpu_frame *whole) {
    const fm_gpu_frame frame = fm_gpu_at_own_tile(whole);
    fulmen_ptx *p = frame.p;
    const value activation = fulmen_ptx_param(p, "activation", FULMEN_PTX_U32);
    fulmen_ptx_bounds(p, frame.shape->threads, frame.shape->resident);
    const value bias_address = fulmen_ptx_convert(p, FULMEN_PTX_U64, whole->sides[1].origin);
    const value has_bias = apply_by(p, FULMEN_PTX_NE, bias_address, 0);
    const value reads_c = fulmen_ptx_op2(p, FULMEN_PTX_NE, frame.beta, f32(p, 0));

    fulmen_ptx_if(p, below(p, frame.thread, frame.sides[1].extent));
    const value col = add(p, frame.col, frame.thread);
    const value column = step(p, frame.c, col, frame.c_col_stride);
    value has_row[ROWS], addresses[ROWS], sums[ROWS], olds[ROWS], biases[ROWS];
    for (int i = 0; i < ROWS; i++) {
        const value row = add_by(p, frame.row, i);
        const value bias = fm_gpu_address(p, &frame.sides[1], frame.thread, row);
        has_row[i] = below(p, u32(p, i), frame.sides[0].extent);
        addresses[i] = step(p, column, row, frame.c_row_stride);
        sums[i] = zero_variable(p, FULMEN_PTX_F32);
        olds[i] = load_or_zero(p, both(p, has_row[i], reads_c), addresses[i]);
        biases[i] = load_or_zero(p, both(p, has_row[i], has_bias), bias);
    }
    add_parts(&frame, col, has_row, sums);
    for (int i = 0; i < ROWS; i++) {
        const value x =
            add(p, mad(p, frame.beta, olds[i], mul(p, frame.alpha, sums[i])), biases[i]);
        activate(p, activation, x);
        fulmen_ptx_when(p, has_row[i]);
        store(p, addresses[i], 0, &x, 1);
    }
    fulmen_ptx_end(p);
}

const fm_gpu_family fm_gpu_finish = {write_kernel, NULL};
