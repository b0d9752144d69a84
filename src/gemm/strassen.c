/* Winograd's form of the algorithm: a level cuts A, B and C into quadrants, and takes seven
 * products and fifteen sums of those. The recursion runs on a core of the product whose sides can
 * be halved often enough, and fm_gemm does the edges that are left. */
#include "gemm/strassen.h"

#include "gemm/gemm.h"
#include "gemm/strassen_passes.h"
#include "gemm/structured.h"
#include "gemm/workspace.h"
#include "os/memory.h"
#include "plan/describe.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* A level pays where the sides are at least so long. The first must also repay the search for large
 * values. Measured on Zen 3. Vectors of 512 bits halve the time of the products, but not that of
 * the sums, which wait for memory; so they need twice the sides, as measured on Zen 5. */
enum { LEAST_SIDE = 1000, LEAST_FIRST_SIDE = 1200 };

/* Temporaries up to this size are kept for the next call, since fresh pages are slow to get. */
#define MOST_KEPT_BYTES (64 * FM_MIB)

/* The quadrants of each operand, and a temporary of their size: S for A, T for B and Z for C. */
typedef enum block { A11, A12, A21, A22, S, B11, B12, B21, B22, T, C11, C12, C21, C22, Z } block;
typedef enum factor { ZERO, PLUS, MINUS, BETA } factor;
typedef enum operation { END, SUM, PRODUCT } operation;

enum { BLOCKS = Z + 1, MOST_SUMS_IN_A_ROW = 4 };

typedef struct step {
    operation operation;
    block to, x, y;
    factor factor;
} step;

/* to = x + factor·y, and to = alpha·x·y + factor·to. */
#define ADD(to, x, factor, y)                                                                      \
    { SUM, to, x, y, factor }
#define MULTIPLY(to, x, y, factor)                                                                 \
    { PRODUCT, to, x, y, factor }

// clang-format off
/* With beta = 0, the quadrants of C can hold the products that several of them need. */
static const step overwriting[] = {
    ADD(S, A11, MINUS, A21), ADD(T, B22, MINUS, B12), MULTIPLY(C21, S, T, ZERO),
    ADD(S, A21, PLUS, A22),  ADD(T, B12, MINUS, B11), MULTIPLY(C22, S, T, ZERO),
                                                      MULTIPLY(C11, A11, B11, ZERO),
    ADD(S, S, MINUS, A11),   ADD(T, B22, MINUS, T),   MULTIPLY(C12, S, T, ZERO),
    ADD(C12, C12, PLUS, C11), ADD(C21, C21, PLUS, C12),
    ADD(C12, C12, PLUS, C22), ADD(C22, C22, PLUS, C21),
    ADD(S, A12, MINUS, S),                            MULTIPLY(C12, S, B22, PLUS),
                             ADD(T, B21, MINUS, T),   MULTIPLY(C21, A22, T, PLUS),
                                                      MULTIPLY(C11, A12, B21, PLUS),
    {0}};

/* Otherwise those products go through Z. No element of the old C ever reaches another one. */
static const step accumulating[] = {
    ADD(S, A21, PLUS, A22),  ADD(T, B12, MINUS, B11), MULTIPLY(Z, S, T, ZERO),
    ADD(C12, Z, BETA, C12), ADD(C22, Z, BETA, C22),
                                                      MULTIPLY(Z, A11, B11, ZERO),
    ADD(C11, Z, BETA, C11),
    ADD(S, S, MINUS, A11),   ADD(T, B22, MINUS, T),   MULTIPLY(Z, S, T, PLUS),
    ADD(C12, C12, PLUS, Z),
    ADD(S, A12, MINUS, S),                            MULTIPLY(C12, S, B22, PLUS),
                             ADD(T, B21, MINUS, T),   MULTIPLY(C21, A22, T, BETA),
    ADD(S, A11, MINUS, A21), ADD(T, B22, MINUS, B12), MULTIPLY(Z, S, T, PLUS),
    ADD(C21, C21, PLUS, Z), ADD(C22, C22, PLUS, Z),
                                                      MULTIPLY(C11, A12, B21, PLUS),
    {0}};
// clang-format on

/* One level of the recursion. */
typedef struct level {
    fm_operand blocks[BLOCKS];
    fm_product product; /* the one of the seven that is running; all have the same sizes */
} level;

/* A call's state. It leads the memory of the temporaries, to spare the stack. */
typedef struct recursion {
    fm_call call; /* for each product that goes to fm_gemm */
    fm_sum sums[MOST_SUMS_IN_A_ROW];
    int depth;
    level levels[FM_MOST_STRASSEN_LEVELS];
} recursion;

/* The core is m × n, and takes `chunks` times k steps. */
typedef struct core {
    int64_t m, n, k, chunks;
} core;

static void set_quadrants(fm_operand *to, const fm_operand *x, int64_t rows, int64_t cols) {
    for (int i = 0; i < 4; i++)
        to[i] = fm_from(x, i / 2 * rows, i % 2 * cols);
}

static double value_of(factor f, double beta) {
    return f == BETA ? beta : f == MINUS ? -1 : f == PLUS;
}

static fm_sum sum_of(const level *l, const step *s, double beta) {
    const fm_product *p = &l->product;
    const bool is_a = s->to == S, is_b = s->to == T;
    return (fm_sum){&l->blocks[s->to],
                    &l->blocks[s->x],
                    &l->blocks[s->y],
                    value_of(s->factor, beta),
                    is_b ? p->k : p->m,
                    is_a ? p->k : p->n,
                    is_a   ? FULMEN_PART_PACK_A
                    : is_b ? FULMEN_PART_PACK_B
                           : FULMEN_PART_COPY_C};
}

// NOLINTNEXTLINE(misc-no-recursion): it is at most FM_MOST_STRASSEN_LEVELS deep
static void multiply(recursion *r, int index, const fm_product *p) {
    if (index == r->depth) {
        r->call.product = *p;
        fm_gemm(&r->call);
        return;
    }
    level *l = &r->levels[index];
    fm_product *half = &l->product;
    set_quadrants(&l->blocks[A11], &p->a, half->m, half->k);
    set_quadrants(&l->blocks[B11], &p->b, half->k, half->n);
    set_quadrants(&l->blocks[C11], &p->c, half->m, half->n);
    int count = 0; /* of sums that wait, since those of C that follow each other share a pass */
    for (const step *s = p->beta == 0 ? overwriting : accumulating; s->operation != END; s++) {
        if (s->operation == SUM) {
            r->sums[count++] = sum_of(l, s, p->beta);
            if (s[1].operation == SUM && s->to >= C11 && s[1].to >= C11) continue;
            fm_run_sums(&r->call, r->sums, count);
            count = 0;
            continue;
        }
        half->a = l->blocks[s->x], half->b = l->blocks[s->y], half->c = l->blocks[s->to];
        half->alpha = p->alpha, half->beta = value_of(s->factor, p->beta);
        multiply(r, index + 1, half);
    }
}

/* Places a temporary at *used. Its rows are dense whatever the operands' are, so the sums do most
 * of the transposing, once, which each of the smallest products would otherwise repeat. */
static fm_operand temporary(fulmen_type type, int64_t rows, int64_t cols, char *memory,
                            int64_t *used) {
    const fm_operand x = fm_placed(fm_rows_layout(type, cols), memory ? memory + *used : NULL);
    *used += rows * x.row;
    return x;
}

/* Returns the bytes of a recursion and its temporaries. Unless r is NULL, it sets up its levels. */
static int64_t lay_out(const fm_product *p, core c, int depth, recursion *r) {
    int64_t used = fm_align(sizeof *r, FM_CACHE_LINE);
    for (int i = 0; i < depth; i++) {
        const int64_t m = c.m >> (i + 1), n = c.n >> (i + 1), k = c.k >> (i + 1);
        const bool accumulates = i > 0 || p->beta != 0 || c.chunks > 1;
        const fm_operand s = temporary(p->c.type, m, k, (char *)r, &used);
        const fm_operand t = temporary(p->c.type, k, n, (char *)r, &used);
        const fm_operand z = temporary(p->c.type, accumulates ? m : 0, n, (char *)r, &used);
        if (!r) continue;
        level *l = &r->levels[i];
        l->blocks[S] = s, l->blocks[T] = t, l->blocks[Z] = z;
        l->product.m = m, l->product.n = n, l->product.k = k;
    }
    return used;
}

/* The columns of the smallest products fill whole cache lines, and so whole vectors. A long k is
 * cut into the fewest chunks whose temporaries take no more memory than C. There are no chunks if
 * the product is too small to be split. */
static core core_of(const fm_product *p, int depth) {
    const int64_t size = fm_size_of(p->c.type), unit = INT64_C(1) << depth;
    const int64_t room = p->m * p->n * size - 2 * (int64_t)FM_CACHE_LINE; /* for fm_allocate */
    core c = {p->m & -unit, p->n & -(unit * FM_CACHE_LINE / size), 0, 0};
    if (!c.m || !c.n) return c;
    for (c.chunks = 1 + p->k / (4 * fm_min(c.m, c.n));; c.chunks++) {
        c.k = p->k / c.chunks & -unit;
        if (!c.k) return (core){0};
        if (lay_out(p, c, depth, NULL) <= room) return c;
    }
}

/* The largest magnitude in A and B with which nothing can overflow that would not otherwise. A
 * level makes the elements of A and of B at most 4 times as large. Every sum of products stays
 * below half the last place of the largest number, so it can even be added to that in the old C.
 * The arithmetic is on exponents, to raise no flag. */
static double limit_for(const fm_product *p, int depth) {
    const int room = p->c.type == FULMEN_F32 ? 127 - 25 : 1023 - 54;
    const int alpha = fabs(p->alpha) > 1 ? ilogb(p->alpha) + 1 : 0;
    return ldexp(1, (room - 4 * depth - (ilogb((double)p->k) + 1) - alpha) / 2 - 1);
}

/* The block of C at (i, j), m × n, over the steps from `first` on, by fm_gemm. */
static void finish_block(recursion *r, const fm_product *p, const fm_epilogue *epilogue, int64_t i,
                         int64_t j, int64_t m, int64_t n, int64_t first) {
    if (!m || !n) return;
    const int64_t at = first < p->k ? first : 0;
    r->call.product = (fm_product){m,
                                   n,
                                   p->k - first,
                                   fm_from(&p->a, i, at),
                                   fm_from(&p->b, at, j),
                                   fm_from(&p->c, i, j),
                                   p->alpha,
                                   first ? 1 : p->beta};
    r->call.epilogue = fm_epilogue_from(epilogue, i, j);
    fm_gemm(&r->call);
    r->call.epilogue = (fm_epilogue){0};
}

/* Returns whether it split the product. */
static bool run_product(recursion *r, const fm_product *p, const fm_epilogue *epilogue, core c) {
    if (!fm_has_factors_within(&r->call, p, limit_for(p, r->depth))) {
        finish_block(r, p, epilogue, 0, 0, p->m, p->n, 0);
        return false;
    }
    fm_product chunk = *p;
    for (int64_t i = 0; i < c.chunks; i++) {
        chunk.a = fm_from(&p->a, 0, i * c.k), chunk.b = fm_from(&p->b, i * c.k, 0);
        multiply(r, 0, &chunk);
        chunk.beta = 1;
    }
    finish_block(r, p, epilogue, 0, 0, c.m, c.n, c.chunks * c.k);
    finish_block(r, p, epilogue, 0, c.n, c.m, p->n - c.n, 0);
    finish_block(r, p, epilogue, c.m, 0, p->m - c.m, p->n, 0);
    return true;
}

/* A C with dense columns is computed as Cᵀ = Bᵀ·Aᵀ. */
static bool is_swapped(const fm_call *call) {
    return call->product.c.col != fm_size_of(call->product.c.type);
}

static fm_product oriented(const fm_call *call, int64_t item) {
    const fm_product p = fm_batch_item(&call->product, &call->batch, item);
    return is_swapped(call) ? fm_swapped(&p) : p;
}

int fm_strassen(const fm_call *call, int levels) {
    fm_product p = oriented(call, 0);
    const core c = core_of(&p, levels);
    const int64_t bytes = lay_out(&p, c, levels, NULL);
    recursion *r = c.chunks ? (recursion *)fm_take_workspace(bytes) : NULL;
    if (!r) {
        fm_gemm(call);
        return 0;
    }
    r->call = *call, r->depth = levels;
    r->call.batch = (fm_batch){.count = 1}, r->call.epilogue = (fm_epilogue){0};
    lay_out(&p, c, levels, r);
    fm_epilogue epilogue = call->epilogue;
    if (is_swapped(call)) epilogue.bias = fm_transposed(&epilogue.bias);
    bool has_split = false;
    for (int64_t item = 0; item < call->batch.count; item++) {
        p = oriented(call, item);
        has_split |= run_product(r, &p, &epilogue, c);
    }
    if (bytes <= MOST_KEPT_BYTES)
        fm_return_workspace((char *)r);
    else
        fm_free(r);
    return has_split ? levels : 0;
}

static bool can_be_added(const fm_operand *x, fulmen_type type) {
    return x->type == type && !x->panel &&
           (x->col == fm_size_of(type) || x->row == fm_size_of(type));
}

/* X·Xᵀ is exactly symmetric, and half the work, only by the classical algorithm. */
int fm_strassen_levels(const fm_call *call) {
    const fm_product *p = &call->product;
    const fulmen_type type = p->c.type;
    if (fm_min(fm_min(p->m, p->n), p->k) < LEAST_SIDE / 2 || !call->kernel || call->half ||
        (type != FULMEN_F32 && type != FULMEN_F64) || p->alpha == 0 || !isfinite(p->alpha) ||
        !can_be_added(&p->a, type) || !can_be_added(&p->b, type) || !can_be_added(&p->c, type) ||
        fm_is_x_times_xt(p) || fm_is_structured(call))
        return 0;
    /* A level saves work in proportion to m·n·k, and adds some in proportion to m·k + k·n + m·n.
     * So what counts is the harmonic mean of the sides, with a k that is at most a chunk's. */
    const int64_t most = 1 << 20, m = fm_min(p->m, most), n = fm_min(p->n, most);
    const int64_t k = fm_min(p->k, 2 * m * n / (m + n));
    int64_t side = 3 * m * n * k / (m * k + k * n + m * n);
    if (call->kernel->unit->lanes * fm_size_of(type) == 64) side /= 2;
    if (side < LEAST_FIRST_SIDE) return 0;
    int levels = 0;
    for (; side >= LEAST_SIDE && levels < FM_MOST_STRASSEN_LEVELS; side /= 2)
        levels++;
    return levels;
}

void fm_describe_levels(const fm_call *call, int levels, char *text, size_t size) {
    if (fm_is_structured(call)) {
        fm_describe_structured_run(call, text, size);
        return;
    }
    fm_call leaf = *call;
    int used = 0;
    if (levels) {
        fm_product *p = &leaf.product;
        *p = oriented(call, 0);
        const core c = core_of(p, levels);
        p->m = c.m >> levels, p->n = c.n >> levels, p->k = c.k >> levels;
        leaf.batch.count = 1, leaf.epilogue = (fm_epilogue){0};
        used = snprintf(text, size,
                        "Strassen, %d level%s down to %" PRId64 "x%" PRId64 "x%" PRId64 " by ",
                        levels, levels > 1 ? "s" : "", p->m, p->n, p->k);
    }
    fm_describe_cpu_run(&leaf, text + used, size - (size_t)used);
}
