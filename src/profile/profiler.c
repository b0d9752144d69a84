#include "profile/profiler.h"

#include "os/memory.h"

enum { SAMPLE_PERIOD = 37 }; /* a prime, so that it falls on every place in a block */

fulmen_profiler *fm_new_profiler(int64_t max_events) {
    const int64_t alignment = alignof(fm_meter), meters = FULMEN_MAX_THREADS * sizeof(fm_meter);
    const int64_t fixed = (int64_t)sizeof(fulmen_profiler) + alignment + meters;
    fulmen_profiler *profiler = fm_allocate(fixed + max_events * (int64_t)sizeof(fm_event));
    if (!profiler) return NULL;
    memset(profiler, 0, (size_t)fixed);
    char *rest = (char *)(profiler + 1);
    profiler->meters = (fm_meter *)(rest + (-(uintptr_t)rest & (uintptr_t)(alignment - 1)));
    profiler->timeline = (fm_event *)(profiler->meters + FULMEN_MAX_THREADS);
    profiler->max_events = max_events;
    for (int thread = 0; thread < FULMEN_MAX_THREADS; thread++)
        profiler->meters[thread].profiler = profiler;
    return profiler;
}

static void add(fm_count *sum, fm_count more) {
    sum->calls += more.calls, sum->nanoseconds += more.nanoseconds;
    sum->flops += more.flops, sum->bytes += more.bytes;
}

static void log_event(const fm_meter *meter, fulmen_part part, int64_t start, int64_t end) {
    fulmen_profiler *profiler = meter->profiler;
    if (!profiler->max_events) return;
    int64_t index = atomic_fetch_add_explicit(&profiler->events, 1, memory_order_relaxed);
    if (index < profiler->max_events)
        profiler->timeline[index] =
            (fm_event){start, end, (uint8_t)part, (uint8_t)(meter - profiler->meters)};
}

static void add_until(fm_meter *meter, fulmen_part part, int64_t start, int64_t end,
                      fm_count work) {
    work.nanoseconds = end - start;
    add(&meter->parts[part], work);
    log_event(meter, part, start, end);
}

static fm_count work_of(const fm_product *p, int64_t rows, int64_t cols) {
    double inputs = fm_bytes_in(p->a.type, rows, p->k) + fm_bytes_in(p->b.type, p->k, cols);
    return (fm_count){1, 0, 2.0 * (double)rows * (double)cols * (double)p->k,
                      inputs + fm_bytes_in(p->c.type, rows, cols) * (p->beta != 0 ? 2 : 1)};
}

void fm_add_span(fm_meter *meter, fulmen_part part, int64_t start, double flops, double bytes) {
    add_until(meter, part, start, fm_now(), (fm_count){1, 0, flops, bytes});
}

void fm_add_block(fm_meter *meter, fulmen_part part, int64_t start, const fm_product *p,
                  int64_t rows, int64_t cols) {
    add_until(meter, part, start, fm_now(), work_of(p, rows, cols));
}

void fm_add_flat(fm_meter *meter, int64_t start, const fm_product *p) {
    const int64_t end = fm_now();
    fm_count work = work_of(p, p->m, p->n);
    add_until(meter, FULMEN_PART_L2, start, end, work);
    work.nanoseconds = end - start;
    add(&meter->parts[FULMEN_PART_L1], work), add(&meter->parts[FULMEN_PART_KERNEL], work);
    meter->sampled_flops += work.flops;
}

void fm_add_sample(fm_meter *meter, int64_t start, int64_t multiply_adds) {
    fm_count *kernel = &meter->parts[FULMEN_PART_KERNEL];
    kernel->nanoseconds += fm_now() - start;
    meter->sampled_flops += 2 * (double)multiply_adds;
    /* The first few are all timed, so that a short call is not judged by its first tile. */
    meter->until_sample = kernel->calls < 64 ? 1 : SAMPLE_PERIOD;
}

int64_t fm_add_strip(fm_meter *meter, int64_t start, const fm_product *p, int64_t rows,
                     int64_t cols) {
    const int64_t end = fm_now();
    fm_count work = work_of(p, rows, cols);
    work.nanoseconds = end - start;
    add(&meter->parts[FULMEN_PART_L1], work);
    work.bytes += fm_bytes_in(p->a.type, meter->strip_rows - rows, p->k) +
                  fm_bytes_in(p->b.type, p->k, meter->strip_cols - cols);
    add(&meter->parts[FULMEN_PART_KERNEL], (fm_count){0, 0, work.flops, work.bytes});
    meter->strip_rows = meter->strip_cols = 0;
    return end;
}

void fm_begin_call(fulmen_profiler *profiler) {
    profiler->call_start = fm_now();
    if (!profiler->calls.calls) profiler->origin = profiler->call_start;
    profiler->call_threads = 0;
    fm_enlist_threads(profiler, 1);
}

void fm_enlist_threads(fulmen_profiler *profiler, int threads) {
    for (; profiler->call_threads < threads; profiler->call_threads++)
        profiler->meters[profiler->call_threads].idle_since = profiler->call_start;
    if (profiler->threads < threads) profiler->threads = threads;
}

void fm_end_call(fulmen_profiler *profiler, const fm_call *call) {
    const int64_t end = fm_now();
    fm_product p = call->product;
    if (p.alpha == 0) p.k = 0;
    fm_count work = work_of(&p, p.m, p.n);
    if (fm_is_complex(p.c.type)) work.flops *= 4;
    work.flops *= (double)call->batch.count, work.bytes *= (double)call->batch.count;
    work.nanoseconds = end - profiler->call_start;
    add(&profiler->calls, work);
    for (fm_meter *m = profiler->meters; m < profiler->meters + profiler->call_threads; m++) {
        add_until(m, FULMEN_PART_WAIT, m->idle_since, end, (fm_count){.calls = 1});
        add_until(m, FULMEN_PART_CALL, profiler->call_start, end, work);
    }
}

/* Scales the sampled tiles' time up to all tiles. A sample also holds the cost of reading the
 * clock, and may have been interrupted, so the estimate is capped by the strips that contain the
 * tiles. */
static int64_t estimate_kernel_time(const fm_meter *meter) {
    const fm_count *kernel = &meter->parts[FULMEN_PART_KERNEL];
    const int64_t in_strips = meter->parts[FULMEN_PART_L1].nanoseconds;
    const double scale = meter->sampled_flops > 0 ? kernel->flops / meter->sampled_flops : 1;
    const double estimate = (double)kernel->nanoseconds * scale;
    return estimate < (double)in_strips ? (int64_t)estimate : in_strips;
}

fm_count fm_read_count(const fulmen_profiler *profiler, fulmen_part part, int thread) {
    if (part == FULMEN_PART_CALL && thread == FULMEN_ALL_THREADS) return profiler->calls;
    fm_count sum = {0};
    for (int i = 0; i < profiler->threads; i++) {
        if (thread != FULMEN_ALL_THREADS && i != thread) continue;
        const fm_meter *meter = &profiler->meters[i];
        fm_count count = meter->parts[part];
        if (part == FULMEN_PART_KERNEL) count.nanoseconds = estimate_kernel_time(meter);
        add(&sum, count);
    }
    return sum;
}
