/* The measured constants of one kernel, which are all that the planner knows of its speed. */
#ifndef FM_KERNEL_TUNING_H
#define FM_KERNEL_TUNING_H

#include <stdbool.h>
#include <stdint.h>

/* Costs are whole ticks, so that weighing them is quick and ignores the rounding mode. */
enum { FM_TICKS_PER_CYCLE = 64 };

/* The prices in plan/ticks.h, for each vector unless they say otherwise. They choose the form of
 * the tiles, so changing one may change bits. */
typedef struct fm_prices {
    int multiply_add, latency; /* its share of the pipes, and the wait for its result */
    int lone_vector;           /* more for each row of a tile one vector wide: loads limit it */
    int store;                 /* of C, with its share of starting the tile */
    int dot_multiply_add;
    int near_load, far_load; /* in a dot tile: from L1, and from L2 */
    int add_lanes;           /* of four dot products */
    int convert, transpose;
    int gather, decode; /* for each element: of an operand with no unit stride, or quantized */
    int pass;           /* to start a copy, or a second pass over some columns */
} fm_prices;

typedef struct fm_tuning {
    const char *measured_on; /* the CPUs; "none" if the constants are another kernel's */
    fm_prices ticks;

    /* Depths of a block. They set the order of summation, so no cache size may. */
    int64_t kc;
    int64_t streamed_kc;     /* where few rows meet a plain B */
    int64_t turned_elements; /* or 0; in the blocks of a narrow, transposed A and of B together */

    /* Nothing from here on changes a bit. */
    bool has_fixed_blocks; /* else mc and nc follow from the caches */
    int64_t mc, nc;
    /* A block of A stays in L2 while B streams by, and not the other way round. The tiles do their
     * own prefetching. */
    bool holds_a;
    /* Or 0. The size of a block of B that the tiles read from L3 about as fast as from L2. */
    int64_t l3_block_bytes;
    int few_rows;        /* up to here, B is read once and not kept in L2 */
    int converted_rows;  /* up to here, converting B in every tile beats one copy of it */
    int short_k;         /* a tile this shallow has no time to prefetch */
    int followed_rows;   /* of B, that the hardware's prefetcher follows side by side */
    int prefetched_rows; /* how far down a plain B a tile prefetches; more would crowd L1 */
    /* A software prefetch holds one of L1's fill buffers until its line arrives, and the hardware's
     * prefetcher holds none. No CPU tells their number, but they grow with L1. These are the
     * smallest L1 on which it paid to prefetch: */
    int64_t l1_for_long_rows; /* of A */
    int64_t l1_for_reused_b;  /* a block of B that many rows will use */
    int64_t l1_for_dots;      /* B in dot tiles */
} fm_tuning;

/* What proved the same on every x86 core that was measured: two vector loads and two vector
 * multiply-adds a cycle. `bytes` is the size of a vector. */
#define FM_USUAL_PRICES(bytes)                                                                     \
    {                                                                                              \
        .multiply_add = 32, .latency = 256, .lone_vector = 8, .store = 128,                        \
        .dot_multiply_add = 37, .near_load = 48, .far_load = 20 + 16 * (bytes) / 9,                \
        .add_lanes = 600, .convert = 128, .transpose = 256, .gather = 84, .decode = 32,            \
        .pass = 2400                                                                               \
    }

#define FM_USUAL_LIMITS                                                                            \
    .streamed_kc = 256, .few_rows = 64, .converted_rows = 24, .short_k = 40, .followed_rows = 32,  \
    .prefetched_rows = 6

#endif
