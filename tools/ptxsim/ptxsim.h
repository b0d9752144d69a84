/* Controls and counters of the simulated CUDA driver, BUILD/ptxsim/libcuda.so.1.
 *
 * Link the CMake target ptxsim_driver, dlopen the file, or put its folder in LD_LIBRARY_PATH. A
 * later dlopen("libcuda.so.1") then finds it. Every function is thread-safe.
 *
 * Launches and asynchronous copies run as late as they may: when a call waits for them. */
#ifndef PTXSIM_H
#define PTXSIM_H

#include <stdint.h>

#pragma GCC visibility push(default)

/* Applies settings such as "capability=75 fail=cuMemAlloc:2". The environment variable PTXSIM holds
 * the settings that a process starts with. Returns 0, or -1 for a setting that it does not know.
 *
 *   capability=80        Compute capability of every device: 75 is sm_75
 *   devices=1            How many devices there are, up to 4. With 0, cuInit returns 100
 *   driver=13000         The driver's CUDA version, which decides the newest PTX version that loads
 *   memory=1073741824    Bytes of memory on each device
 *   multiprocessors=4    What the attribute of that name reports
 *   steps=100000000      Instructions of one warp after which its kernel counts as hung
 *   conflicts=1          With 0, a kernel that had a bank conflict fails
 *   capturing=0          With 1, every stream says that a graph is capturing it, yet runs its work
 *   fail=CALL:CODE       CALL, named without _v2, returns CODE from now on and does nothing.
 *                        cuInit:34 is the toolkit's stub; cuModuleLoadDataEx:218 also writes a log
 *   fail=CALL:CODE:N     Only the Nth call from now fails, counting from 1
 *   fail=none            No call fails on request any more
 *   missing=SYMBOL       dlsym no longer finds SYMBOL, named in full; `none` brings it back */
int ptxsim_configure(const char *settings);

/* Returns to the state before cuInit, with default settings and counters at zero. Every handle and
 * device pointer dies. */
void ptxsim_reset(void);

/* Why the last failed call or kernel failed, or "". A kernel's fault reads "line 12: misaligned
 * ...". As on a GPU, the launch succeeds, and the next call that waits for it returns the error,
 * as does every call in that context after it. The text is the calling thread's own copy. */
const char *ptxsim_error(void);

/* A count of objects alive now: "contexts", "modules", "allocations", "bytes", "streams" or
 * "events". Or, given a driver call's name without _v2, how often it was called. Else -1. */
int64_t ptxsim_count(const char *what);

/* What instructions did. A request is one warp's execution of one instruction. */
typedef struct ptxsim_counters {
    uint64_t instructions;    /* requests of every kind */
    uint64_t fmas;            /* fma requests */
    uint64_t mmas;            /* mma requests */
    uint64_t shared_requests; /* ld, st, atom, red, ldmatrix and cp.async on shared memory */
    uint64_t bank_conflicts;  /* passes over the banks beyond those that the access width needs */
    uint64_t global_loads;    /* requests, cp.async included */
    uint64_t load_sectors;    /* distinct 32-byte sectors, summed over those requests */
    uint64_t load_bytes;      /* distinct bytes, likewise: 32 a sector when fully coalesced */
    uint64_t global_stores;   /* requests, atomics included */
    uint64_t store_sectors;
    uint64_t store_bytes;
} ptxsim_counters;

/* Sums the counters of the kernel that ran last over a range of lines of its PTX text. Lines count
 * from 1, and both ends are included: 1 to INT_MAX is the whole kernel. */
void ptxsim_read_counters(int first_line, int last_line, ptxsim_counters *sum);

/* The name of the kernel that ran last, or "". The text is the calling thread's own copy. */
const char *ptxsim_last_kernel(void);

#pragma GCC visibility pop

#endif
