/* Races the wgpu back end's kernel against a naive shader on the same device, with the operands
 * already there. The rounds alternate, and the two results must agree.
 *
 * Usage: wgpu_shaders [SIZE [ROUNDS]]    1024 and 5 by default; see docs/gpu.md */
#include "gpu/device.h"
#include "gpu/wgpu/library.h"
#include "gpu/wgpu/queue.h"
#include "os/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIZE = 4096, MAX_ROUNDS = 99, NAIVE_GROUP = 16 };
enum { OURS, NAIVE, CONTENDERS };

/* One invocation for each element of C. Neighbours read neighbouring elements of B. */
static const char naive_wgsl[] =
    "@group(0) @binding(0) var<uniform> size: u32;\n"
    "@group(0) @binding(1) var<storage> a: array<f32>;\n"
    "@group(0) @binding(2) var<storage> b: array<f32>;\n"
    "@group(0) @binding(3) var<storage, read_write> c: array<f32>;\n"
    "@compute @workgroup_size(16, 16)\n"
    "fn main(@builtin(global_invocation_id) id: vec3u) {\n"
    "    let n = size;\n"
    "    var sum = 0.0;\n"
    "    for (var p = 0u; p < n; p++) { sum += a[id.y * n + p] * b[p * n + id.x]; }\n"
    "    c[id.y * n + id.x] = sum;\n"
    "}\n";

static const fm_gpu_backend *const wgpu = &fm_wgpu_backend;

static const fm_team alone = {.threads = 1};

static void check(fulmen_status status) {
    if (status == FULMEN_OK) return;
    fprintf(stderr, "wgpu_shaders: %s\n", fulmen_last_error());
    exit(1);
}

static int64_t argument(const char *name, const char *text, long unit, long most) {
    char *end = NULL;
    long value = strtol(text, &end, 10);
    if (!*end && value >= unit && value <= most && value % unit == 0) return value;
    fprintf(stderr, "wgpu_shaders: %s goes from %ld to %ld in steps of %ld\n", name, unit, most,
            unit);
    exit(2);
}

/* Small integers, so that every order of summation gives the same bits. */
static fm_gpu_matrix new_matrix(float *host, int64_t size, uint32_t seed) {
    for (int64_t i = 0; i < size * size; i++) {
        seed = seed * 1664525 + 1013904223;
        host[i] = (float)(seed >> 29) - 4;
    }
    fm_gpu_matrix x = {.type = FULMEN_F32, .stride = size};
    check(wgpu->allocate(4 * size * size, &x.buffer));
    check(wgpu->upload(x.buffer, host, 4 * size * size, &alone));
    return x;
}

/* Reading a few bytes of C waits for the kernel. */
static double seconds_for(int contender, const fm_gpu_product *ours,
                          const fm_wgpu_dispatch *naive) {
    float corner[4];
    int64_t start = fm_now();
    check(contender == OURS ? wgpu->multiply(ours) : fm_wgpu_run(naive));
    check(wgpu->download(corner, ours->c.buffer, sizeof corner, &alone));
    return (double)(fm_now() - start) * 1e-9;
}

static int ascending(const void *x, const void *y) {
    double first = *(const double *)x, second = *(const double *)y;
    return (first > second) - (first < second);
}

static double report(const char *name, double *seconds, int64_t rounds, int64_t size) {
    qsort(seconds, (size_t)rounds, sizeof *seconds, ascending);
    double median = (seconds[(rounds - 1) / 2] + seconds[rounds / 2]) / 2;
    printf("%-7s median %9.2f ms (%.2f to %.2f), %.2f GFLOPS\n", name, 1e3 * median,
           1e3 * seconds[0], 1e3 * seconds[rounds - 1],
           2e-9 * (double)(size * size * size) / median);
    return median;
}

int main(int argc, char **argv) {
    int64_t size = argument("SIZE", argc > 1 ? argv[1] : "1024", NAIVE_GROUP, MAX_SIZE);
    int64_t rounds = argument("ROUNDS", argc > 2 ? argv[2] : "5", 1, MAX_ROUNDS);
    static fm_gpu_device devices[FM_MAX_GPUS];
    int count = 0;
    check(wgpu->find(devices, &count));
    check(wgpu->open());
    printf("%s%s; %s\nf32, m = n = k = %d, %d rounds\n", devices->name,
           devices->kind == FULMEN_DEVICE_SOFTWARE ? ", a CPU device" : "", devices->driver,
           (int)size, (int)rounds);

    static float results[CONTENDERS][MAX_SIZE * MAX_SIZE];
    fm_gpu_product ours = {.m = size, .n = size, .k = size, .alpha = 1};
    ours.a = new_matrix(results[0], size, 1);
    ours.b = new_matrix(results[0], size, 2);
    ours.c = new_matrix(results[0], size, 3);
    uint32_t groups = (uint32_t)size / NAIVE_GROUP;
    fm_wgpu_dispatch naive = {.uniforms = {(uint32_t)size},
                              .buffers = {(WGPUBuffer)ours.a.buffer, (WGPUBuffer)ours.b.buffer,
                                          (WGPUBuffer)ours.c.buffer},
                              .groups_x = groups,
                              .groups_y = groups};
    check(fm_wgpu_compile(naive_wgsl, &naive.pipeline));

    /* An untimed round lets the driver compile. Each contender starts from a wrong C. */
    for (int who = 0; who < CONTENDERS; who++) {
        check(wgpu->upload(ours.c.buffer, results[who], 4 * size * size, &alone));
        seconds_for(who, &ours, &naive);
        check(wgpu->download(results[who], ours.c.buffer, 4 * size * size, &alone));
    }
    if (memcmp((char *)results[OURS], (char *)results[NAIVE], (size_t)(4 * size * size)) != 0) {
        fprintf(stderr, "wgpu_shaders: the two results differ\n");
        return 1;
    }

    double seconds[CONTENDERS][MAX_ROUNDS];
    for (int64_t round = 0; round < rounds; round++)
        for (int turn = 0; turn < CONTENDERS; turn++) {
            int who = (int)((round + turn) % CONTENDERS);
            seconds[who][round] = seconds_for(who, &ours, &naive);
        }
    double our_time = report("fulmen", seconds[OURS], rounds, size);
    double naive_time = report("naive", seconds[NAIVE], rounds, size);
    printf("fulmen is %.2f times as fast\n", naive_time / our_time);
    return 0;
}
