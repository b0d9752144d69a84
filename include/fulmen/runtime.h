/* What the library found on this machine, and the memory and threads that it holds.
 * Every function here is thread-safe. Set `size` to the struct's size before passing one. */
#ifndef FULMEN_RUNTIME_H
#define FULMEN_RUNTIME_H

#include <fulmen/matrix.h>
#include <fulmen/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The strings in these structs belong to the library, and last as long as it is loaded. */
typedef struct fulmen_cpu_info {
    size_t size;
    const char *name;
    const char *features;                 /* those that kernels use, separated by spaces */
    int64_t l1_bytes, l2_bytes, l3_bytes; /* one instance of each data cache; 0 if unknown */
    int threads;                          /* the default thread count, as asked for */
    const char *threads_source;           /* what set it, such as "OMP_NUM_THREADS" */
} fulmen_cpu_info;

typedef struct fulmen_kernel_info {
    size_t size;
    const char *name;
    fulmen_type type;   /* of its sums, and so of C */
    bool supported;     /* this CPU can run it */
    bool is_default;    /* for its type */
    int64_t mr, nr;     /* the register tile */
    int64_t mc, kc, nc; /* the cache blocks of a large product on this CPU */
} fulmen_kernel_info;

FULMEN_API fulmen_status fulmen_get_cpu(fulmen_cpu_info *info);

/* Sets the default thread count of the whole process, BLAS routines included, up to
 * FULMEN_MAX_THREADS. Like `threads` in fulmen_options, it is the most that a call uses. 0 restores
 * the automatic default: the environment's, or else a new count of the process's cores.
 * Calls that are running and contexts of language models keep the count that they began with. */
FULMEN_API fulmen_status fulmen_set_threads(int threads);

/* The kernels in this build are numbered from 0 to fulmen_kernel_count() - 1. */
FULMEN_API int fulmen_kernel_count(void);
FULMEN_API fulmen_status fulmen_get_kernel(int index, fulmen_kernel_info *info);

/* Times independent multiply-adds of `type` (f32 or f64) in the default kernel's instruction set,
 * on `threads` threads (0 for the default), for about 5 ms. No GEMM exceeds this rate. */
FULMEN_API fulmen_status fulmen_measure_peak(fulmen_type type, int threads, double *gflops);

/* Both functions may be called from any thread. `allocate` returns NULL on failure; its memory
 * needs no particular alignment. `release` gets the size that was asked for. */
typedef struct fulmen_allocator {
    size_t size;
    void *(*allocate)(void *host, size_t bytes);
    void (*release)(void *host, void *memory, size_t bytes);
    void *host;
} fulmen_allocator;

/* Takes workspaces and packed handles from `allocator`, which is copied; NULL restores the default.
 * Idle workspaces are freed now. Memory always goes back to the allocator that it came from. */
FULMEN_API fulmen_status fulmen_set_allocator(const fulmen_allocator *allocator);

/* Ends the pool's threads, frees the workspaces and closes the GPUs, except what is in use.
 * Later calls make them again. Packed handles stay valid. */
FULMEN_API void fulmen_release(void);

#ifdef __cplusplus
}
#endif

#endif
