/* A level's bandwidth is that of a matrix-vector product whose matrix lies there: it is the
 * plainest read that uses whole vectors on every instruction set. */
#include "api/calibrate.h"
#include "api/check.h"
#include "api/options.h"
#include "api/settings.h"
#include "base/arith.h"
#include "base/error.h"
#include "gemm/gemm.h"
#include "os/clock.h"
#include "os/memory.h"
#include "os/thread.h"
#include "plan/peak.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    ROW_ELEMENTS = 1024,
    ROW_BYTES = ROW_ELEMENTS * sizeof(float),
    ROWS_AT_ONCE = 256,
    LEVEL_NS = 4000000
};

static const fm_kernel *default_kernel(void) {
    return fm_get_settings()->kernels[FULMEN_F32];
}

fulmen_cpu_roofs fm_guess_cpu(int threads) {
    const fm_cpu *cpu = &fm_get_settings()->cpu;
    const int lanes = default_kernel()->unit->lanes;
    fulmen_cpu_roofs roofs = {.size = sizeof roofs,
                              .threads = threads,
                              .vector_bits = 32 * (int64_t)lanes,
                              .l2_bytes = cpu->l2_bytes ? cpu->l2_bytes : 512 * FM_KIB,
                              .l3_bytes = cpu->l3_bytes,
                              .gflops = 8.0 * lanes * threads, /* at 2 GHz */
                              .l2_gbps = 40.0 * threads,
                              .l3_gbps = 20.0 * threads,
                              .memory_gbps = 10.0 * (double)fm_min(threads, 4),
                              .core_memory_gbps = 10};
    memcpy(roofs.name, cpu->name, sizeof roofs.name);
    return roofs;
}

typedef struct reading {
    char *memory;
    int64_t rows, passes; /* of each thread's slice */
} reading;

/* Pages that were never written would all be one page of zeros. */
static void fill_slice(const void *argument, int64_t index, int thread) {
    (void)thread;
    const reading *job = argument;
    memset(job->memory + index * job->rows * ROW_BYTES, 0x3c, (size_t)(job->rows * ROW_BYTES));
}

static void read_slice(const void *argument, int64_t index, int thread) {
    (void)thread;
    const reading *job = argument;
    char *slice = job->memory + index * job->rows * ROW_BYTES;
    float sums[ROWS_AT_ONCE];
    fm_call call = {.product = {.m = 1,
                                .k = ROW_ELEMENTS,
                                .a = {slice, ROW_BYTES, sizeof(float), FULMEN_F32, 0},
                                .b = {slice, sizeof(float), ROW_BYTES, FULMEN_F32, 0},
                                .c = {(char *)sums, sizeof sums, sizeof(float), FULMEN_F32, 0},
                                .alpha = 1},
                    .batch.count = 1,
                    .kernel = default_kernel(),
                    .cpu = &fm_get_settings()->cpu,
                    .team.threads = 1};
    for (int64_t pass = 0; pass < job->passes; pass++) {
        for (int64_t row = 0; row < job->rows; row += ROWS_AT_ONCE) {
            call.product.n = fm_min(job->rows - row, ROWS_AT_ONCE);
            call.product.b.data = slice + row * ROW_BYTES;
            fm_gemm(&call);
        }
    }
}

/* GB/s of the fastest run, in which each thread reads its own `bytes`. The first fills the cache.
 */
static double read_rate(int threads, char *memory, int64_t bytes) {
    const fm_team team = {.threads = threads};
    const reading job = {memory, bytes / ROW_BYTES, fm_ceil_div(16 * FM_MIB, bytes)};
    const int64_t deadline = fm_now() + LEVEL_NS;
    int64_t least = INT64_MAX;
    for (int run = 0; run < 2 || fm_now() < deadline; run++) {
        const int64_t start = fm_now();
        fm_parallel_for(&team, threads, read_slice, &job);
        least = fm_clamp(fm_now() - start, 1, least);
    }
    return (double)(threads * job.rows * ROW_BYTES * job.passes) / (double)least;
}

fulmen_status fm_calibrate_cpu(int threads, fulmen_cpu_roofs *roofs) {
    fulmen_cpu_roofs found = fm_guess_cpu(threads);
    const int64_t l2 = fm_clamp(found.l2_bytes, 64 * FM_KIB, 4 * FM_MIB);
    const int64_t beyond_caches = 3 * found.l3_bytes + 4 * l2 * threads;
    const int64_t slice =
        fm_align(fm_clamp(beyond_caches, 32 * FM_MIB, 512 * FM_MIB) / threads, ROW_BYTES);
    const reading all = {fm_allocate(slice * threads), slice / ROW_BYTES, 1};
    if (!all.memory)
        return FM_FAIL(FULMEN_OUT_OF_MEMORY,
                       "out of memory: measuring the CPU needs %" PRId64 " bytes", slice * threads);
    const fm_team team = {.threads = threads};
    fm_parallel_for(&team, threads, fill_slice, &all);
    found.memory_gbps = read_rate(threads, all.memory, slice);
    found.core_memory_gbps =
        threads > 1 ? read_rate(1, all.memory, slice * threads) : found.memory_gbps;
    found.l3_gbps = found.l3_bytes
                        ? read_rate(threads, all.memory,
                                    fm_min(fm_max(found.l3_bytes / 5 / threads, 2 * l2), slice))
                        : found.memory_gbps;
    found.l2_gbps = read_rate(threads, all.memory, l2 / 2);
    found.gflops = fm_measure_peak(default_kernel()->unit, &team);
    fm_free(all.memory);
    *roofs = found;
    return FULMEN_OK;
}

static fulmen_cpu_roofs this_cpu;

static void measure_this_cpu(void) {
    const int threads = fm_get_settings()->threads;
    if (fm_calibrate_cpu(threads, &this_cpu) != FULMEN_OK) this_cpu = fm_guess_cpu(threads);
}

const fulmen_cpu_roofs *fm_this_cpu(void) {
    static fm_once once = FM_ONCE_INIT;
    fm_run_once(&once, measure_this_cpu);
    return &this_cpu;
}

fulmen_status fulmen_measure_cpu(int threads, fulmen_cpu_roofs *roofs) {
    fulmen_cpu_roofs found;
    FM_TRY(fm_check_range("threads", threads, FULMEN_MAX_THREADS));
    FM_TRY(fm_calibrate_cpu(fm_team_of(&(fulmen_options){.threads = threads}).threads, &found));
    return fm_write_struct("roofs", roofs, &found, sizeof found);
}
