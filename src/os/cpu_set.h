/* Sets of CPUs, by the numbers that the kernel gives them. */
#ifndef FM_OS_CPU_SET_H
#define FM_OS_CPU_SET_H

#include "base/compiler.h"

#include <sched.h>
#include <stdbool.h>

/* sched_getaffinity fails if the machine has more CPUs than it is given bits, so one cpu_set_t
 * with its 1,024 is not enough. */
enum { FM_MOST_CPUS = 8 * CPU_SETSIZE };

typedef struct fm_cpu_set {
    cpu_set_t bits[FM_MOST_CPUS / CPU_SETSIZE];
} fm_cpu_set;

/* A number that is out of range is in no set, and adding it does nothing. */
FM_INLINE void fm_add_cpu(fm_cpu_set *set, long cpu) {
    CPU_SET_S(cpu, sizeof set->bits, set->bits);
}

FM_INLINE bool fm_has_cpu(const fm_cpu_set *set, long cpu) {
    return CPU_ISSET_S(cpu, sizeof set->bits, set->bits);
}

FM_INLINE void fm_add_cpus(fm_cpu_set *set, const fm_cpu_set *more) {
    CPU_OR_S(sizeof set->bits, set->bits, set->bits, more->bits);
}

FM_INLINE int fm_count_cpus(const fm_cpu_set *set) {
    return CPU_COUNT_S(sizeof set->bits, set->bits);
}

FM_INLINE bool fm_same_cpus(const fm_cpu_set *x, const fm_cpu_set *y) {
    return CPU_EQUAL_S(sizeof x->bits, x->bits, y->bits);
}

#endif
