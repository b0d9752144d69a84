/* The profiler, as the engine writes to it. Every function that takes a meter accepts NULL, and
 * then costs one branch. */
#ifndef FM_PROFILE_PROFILER_H
#define FM_PROFILE_PROFILER_H

#include "os/clock.h"
#include "plan/describe.h"

#include <stdalign.h>

enum { FM_PART_COUNT = FULMEN_PART_WAIT + 1 };

typedef struct fm_count {
    int64_t calls, nanoseconds;
    double flops, bytes;
} fm_count;

/* One thread's figures. */
typedef struct fm_meter {
    alignas(2 * FM_CACHE_LINE) fm_count parts[FM_PART_COUNT];
    fulmen_profiler *profiler;
    int64_t idle_since;
    double sampled_flops;           /* of the tiles that were timed; the others are only counted */
    int until_sample;               /* calls to tiles before the next one that is timed */
    int64_t strip_rows, strip_cols; /* summed over the current strip's tiles */
} fm_meter;

typedef struct fm_event {
    int64_t start, end;
    uint8_t part, thread;
} fm_event;

struct fulmen_profiler {
    atomic_bool is_busy;
    int threads, call_threads; /* in any call, and in this one */
    int64_t origin, call_start;
    fm_count calls;
    char plan[FM_PLAN_TEXT];
    int64_t max_events;
    atomic_int_fast64_t events; /* it counts on beyond the capacity */
    fm_meter *meters;           /* FULMEN_MAX_THREADS of them */
    fm_event *timeline;
};

/* NULL if there is no memory. fm_free releases it. */
fulmen_profiler *fm_new_profiler(int64_t max_events);

/* Begin and end enclose a call's work, which may run several plans. Before it runs, each plan says
 * how many threads it uses, so that their waiting is counted from the start of the call. */
void fm_begin_call(fulmen_profiler *profiler);
void fm_enlist_threads(fulmen_profiler *profiler, int threads);
void fm_end_call(fulmen_profiler *profiler, const fm_call *call);

/* `thread` may be FULMEN_ALL_THREADS. */
fm_count fm_read_count(const fulmen_profiler *profiler, fulmen_part part, int thread);

FM_INLINE fm_meter *fm_meter_of(fulmen_profiler *profiler, int thread) {
    return profiler ? &profiler->meters[thread] : NULL;
}

FM_INLINE int64_t fm_start(const fm_meter *meter) {
    return FM_UNLIKELY(meter) ? fm_now() : 0;
}

/* Adds the time since `start` to a part. */
void fm_add_span(fm_meter *meter, fulmen_part part, int64_t start, double flops, double bytes);

/* The same for arithmetic: a block of p, `rows` by `cols`, over all of p's k. */
void fm_add_block(fm_meter *meter, fulmen_part part, int64_t start, const fm_product *p,
                  int64_t rows, int64_t cols);

/* For a product that is not cut into blocks: its time counts for L2, L1 and the kernel alike. */
void fm_add_flat(fm_meter *meter, int64_t start, const fm_product *p);

/* Adds the time of one sampled call to the tiles. */
void fm_add_sample(fm_meter *meter, int64_t start, int64_t multiply_adds);

/* Ends a row or column of tiles, and returns the time, at which the next may start. */
int64_t fm_add_strip(fm_meter *meter, int64_t start, const fm_product *p, int64_t rows,
                     int64_t cols);

/* Around a call to `tiles` register tiles side by side. The start is 0 unless they are sampled. */
FM_INLINE int64_t fm_start_tiles(fm_meter *meter) {
    return FM_UNLIKELY(meter) && --meter->until_sample <= 0 ? fm_now() : 0;
}

FM_INLINE void fm_stop_tiles(fm_meter *meter, int64_t start, int64_t rows, int64_t cols, int64_t k,
                             int64_t tiles) {
    if (FM_LIKELY(!meter)) return;
    if (start) fm_add_sample(meter, start, rows * cols * k);
    meter->parts[FULMEN_PART_KERNEL].calls += tiles;
    meter->strip_rows += rows * tiles, meter->strip_cols += cols;
}

FM_INLINE void fm_stop_block(fm_meter *meter, fulmen_part part, int64_t start, const fm_product *p,
                             int64_t rows, int64_t cols) {
    if (FM_UNLIKELY(meter)) fm_add_block(meter, part, start, p, rows, cols);
}

FM_INLINE void fm_stop_copy(fm_meter *meter, fulmen_part part, int64_t start,
                            const fm_operand *from, int64_t rows, int64_t cols) {
    if (FM_UNLIKELY(meter)) fm_add_span(meter, part, start, 0, fm_bytes_in(from->type, rows, cols));
}

/* A thread waits from the start of the call, and whenever it is not between these two. */
FM_INLINE void fm_resume(fm_meter *meter) {
    if (FM_UNLIKELY(meter)) fm_add_span(meter, FULMEN_PART_WAIT, meter->idle_since, 0, 0);
}

FM_INLINE void fm_idle(fm_meter *meter) {
    if (FM_UNLIKELY(meter)) meter->idle_since = fm_now();
}

#endif
