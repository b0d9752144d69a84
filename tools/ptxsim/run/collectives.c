/* The instructions that the lanes of a warp execute together. */
#include "instructions.h"

#include <math.h>
#include <string.h>

enum { LEAST_ALIGNMENT = -133 }; /* of the terms of an mma */

static void broadcast(sim_warp *warp, const sim_instruction *op, uint32_t lanes, uint32_t value) {
    SIM_EACH_LANE(lane, lanes) {
        sim_operand(warp, op, 0)[lane] = value;
    }
}

void sim_shfl(sim_warp *warp, const sim_instruction *op, uint32_t lanes) {
    uint64_t offered[SIM_LANES];
    memcpy(offered, sim_operand(warp, op, op->outputs), sizeof offered);
    SIM_EACH_LANE(lane, lanes) {
        int b = (int)(sim_operand(warp, op, op->outputs + 1)[lane] & 31);
        uint64_t c = sim_operand(warp, op, op->outputs + 2)[lane];
        int segment = (int)(c >> 8 & 31), first = lane & segment;
        int bound = first | ((int)(c & 31) & ~segment);
        int source = op->mode == SIM_LANE_UP     ? lane - b
                     : op->mode == SIM_LANE_DOWN ? lane + b
                     : op->mode == SIM_BUTTERFLY ? lane ^ b
                                                 : first | (b & ~segment);
        bool in_range = op->mode == SIM_LANE_UP ? source >= bound : source <= bound;
        if (!in_range) source = lane;
        if (!(lanes >> source & 1))
            sim_stop(warp, op, lane, SIM_FAILED, "divergent shfl: lane %d takes no part", source);
        sim_operand(warp, op, 0)[lane] = offered[source];
        if (op->outputs == 2) sim_operand(warp, op, 1)[lane] = in_range;
    }
}

void sim_vote(sim_warp *warp, const sim_instruction *op, uint32_t lanes) {
    uint32_t ayes = 0;
    SIM_EACH_LANE(lane, lanes) {
        ayes |= (uint32_t)(sim_operand(warp, op, 1)[lane] ^ (op->negated >> 1 & 1)) << lane;
    }
    broadcast(warp, op, lanes,
              op->mode == SIM_BALLOT ? ayes
              : op->mode == SIM_ANY  ? ayes != 0
              : op->mode == SIM_ALL  ? ayes == lanes
                                     : ayes == lanes || !ayes);
}

void sim_redux(sim_warp *warp, const sim_instruction *op, uint32_t lanes) {
    uint64_t total = 0;
    SIM_EACH_LANE(lane, lanes) {
        uint64_t value = sim_operand(warp, op, 1)[lane];
        if (op->type.kind == SIM_SIGNED) value = sim_extend(value, 32);
        total = lane == __builtin_ctz(lanes) ? value : sim_combine(op, total, value, 0);
    }
    broadcast(warp, op, lanes, (uint32_t)total);
}

void sim_activemask(sim_warp *warp, const sim_instruction *op, uint32_t lanes) {
    broadcast(warp, op, lanes, lanes);
}

void sim_sync_warp(sim_warp *warp, const sim_instruction *op, uint32_t lanes) {
    (void)op;
    uint64_t now = ++warp->block->now;
    if (lanes == UINT32_MAX) warp->all_met = now;
    SIM_EACH_LANE(lane, lanes) {
        SIM_EACH_LANE(other, lanes) {
            warp->met[lane][other] = now;
        }
    }
}

void sim_trap(sim_warp *warp, const sim_instruction *op, uint32_t lanes) {
    sim_stop(warp, op, __builtin_ctz(lanes), SIM_FAILED, "trap");
}

/* One register of every lane holds 8 rows of A, or 8 columns of B, and 16 bytes along k of each:
 * lane l has the (l % 4)th word of line l / 4. */
static void unpack(const uint64_t *fragment, sim_type type, double (*lines)[16], int step) {
    int per_word = 32 / type.bits;
    for (int lane = 0; lane < SIM_LANES; lane++)
        for (int i = 0; i < per_word; i++)
            lines[lane / 4][(4 * step + lane % 4) * per_word + i] =
                sim_decode(fragment[lane] >> i * type.bits, type);
}

/* A subnormal number has the exponent of the least normal one. */
static int exponent_of(double x, bool is_f16) {
    const int least = is_f16 ? -14 : -126;
    return ilogb(x) < least ? least : ilogb(x);
}

/* The ISA leaves the rounding open. Tensor cores line a run of exact products and the sum so far up
 * with the largest exponent among them, drop what lies more than so many bits below it, add, and
 * round toward zero. A product's exponent is the sum of its factors'. */
static double add_products(double sum, const double *a, const double *b, int count, int bits,
                           const sim_instruction *op) {
    const bool is_f16 = op->source.kind == SIM_FLOAT;
    double exact = sum;
    for (int k = 0; k < count; k++)
        exact += a[k] * b[k];
    if (!isfinite(exact)) return exact;
    int top = sum != 0 ? exponent_of(sum, false) : LEAST_ALIGNMENT;
    for (int k = 0; k < count; k++) {
        if (a[k] == 0 || b[k] == 0) continue;
        const int exponent = exponent_of(a[k], is_f16) + exponent_of(b[k], is_f16);
        if (exponent > top) top = exponent;
    }
    const double scale = ldexp(1, bits - top);
    double units = trunc(sum * scale);
    for (int k = 0; k < count; k++)
        units += trunc(a[k] * b[k] * scale);
    const double total = units / scale;
    return fabs(total) >= 0x1p128
               ? total * INFINITY
               : sim_decode(sim_encode(total + 0.0, op->type, SIM_TO_ZERO), op->type);
}

void sim_mma(sim_warp *warp, const sim_instruction *op, uint32_t lanes) {
    enum { RESULTS = 4 };
    int steps = (op->count - 2 * RESULTS) / 3, depth = steps * 128 / op->source.bits;
    int first_b = RESULTS + 2 * steps, first_c = first_b + steps;
    const bool is_hopper = warp->block->launch->capability >= 90; /* or later */
    const int run = is_hopper ? depth : depth / steps;
    sim_counters(warp, op)->mmas++;
    double a[16][16] = {{0}}, b[8][16] = {{0}};
    for (int step = 0; step < steps; step++) {
        unpack(sim_operand(warp, op, RESULTS + 2 * step), op->source, a, step);
        unpack(sim_operand(warp, op, RESULTS + 2 * step + 1), op->source, a + 8, step);
        unpack(sim_operand(warp, op, first_b + step), op->source, b, step);
    }
    SIM_EACH_LANE(lane, lanes) {
        double sums[RESULTS];
        for (int i = 0; i < RESULTS; i++) {
            const double *row = a[lane / 4 + i / 2 * 8], *column = b[lane % 4 * 2 + i % 2];
            sums[i] = sim_decode(sim_operand(warp, op, first_c + i)[lane], op->type);
            for (int k = 0; k < depth; k += run)
                sums[i] = add_products(sums[i], row + k, column + k, run, is_hopper ? 25 : 24, op);
        }
        for (int i = 0; i < RESULTS; i++)
            sim_operand(warp, op, i)[lane] = sim_encode(sums[i], op->type, SIM_NEAREST);
    }
}
