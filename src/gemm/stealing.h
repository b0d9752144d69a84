/* Work stealing (Heijunka: level the load). Each thread starts with a range of consecutive tasks,
 * and takes them from its front. One that has run out steals the back half of the longest range
 * that is left. Cores differ in speed, and workers wake late or not at all. */
#ifndef FM_GEMM_STEALING_H
#define FM_GEMM_STEALING_H

#include "plan/triangle.h"

#include <stdatomic.h>

/* A range's first task in the low half, and its end in the high half. */
typedef _Atomic uint64_t fm_task_range;

FM_INLINE uint64_t fm_pack_range(int64_t first, int64_t end) {
    return (uint64_t)first | (uint64_t)end << 32;
}

/* The next task for the thread that owns ranges[own], or -1 once none is left to start. It never
 * waits. */
int64_t fm_next_task(fm_task_range *ranges, int count, int own);

#endif
