/* The GPU architectures and PTX versions that exist. Both are lists, not ranges. */
#ifndef FM_PTX_TARGETS_H
#define FM_PTX_TARGETS_H

enum { FM_PTX_OLDEST_VERSION = 70, FM_PTX_DEFAULT_VERSION = 80 };

typedef struct fm_ptx_target {
    const char *name;
    int sm;         /* 86 for sm_86 */
    int version;    /* the lowest that we emit for it */
    int shared_kib; /* the most that a block can opt in to */
} fm_ptx_target;

/* NULL if there is none of that name. */
const fm_ptx_target *fm_ptx_find_target(const char *name);

/* The newest target up to `sm` whose code also runs on later GPUs; NULL if there is none. */
const fm_ptx_target *fm_ptx_newest_target(int sm);

#endif
