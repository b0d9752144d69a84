/* Sets of CPUs, by the numbers that the system gives them. */
#ifndef FM_OS_CPU_SET_H
#define FM_OS_CPU_SET_H

#include "base/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Linux's sched_getaffinity fails if the machine has more CPUs than it is given bits, so one
 * cpu_set_t with its 1,024 is not enough. */
enum { FM_MOST_CPUS = 8192, FM_CPUS_PER_WORD = 8 * sizeof(unsigned long) };

/* The words are those of Linux's masks, so a set can be handed to the kernel as it is. */
typedef struct fm_cpu_set {
    unsigned long words[FM_MOST_CPUS / FM_CPUS_PER_WORD];
} fm_cpu_set;

/* A number that is out of range is in no set, and adding it does nothing. */
FM_INLINE void fm_add_cpu(fm_cpu_set *set, long cpu) {
    if (cpu >= 0 && cpu < FM_MOST_CPUS)
        set->words[cpu / FM_CPUS_PER_WORD] |= 1UL << cpu % FM_CPUS_PER_WORD;
}

FM_INLINE bool fm_has_cpu(const fm_cpu_set *set, long cpu) {
    return cpu >= 0 && cpu < FM_MOST_CPUS &&
           (set->words[cpu / FM_CPUS_PER_WORD] >> cpu % FM_CPUS_PER_WORD & 1);
}

FM_INLINE void fm_add_cpus(fm_cpu_set *set, const fm_cpu_set *more) {
    for (size_t i = 0; i < FM_COUNT(set->words); i++)
        set->words[i] |= more->words[i];
}

/* Makes it the CPUs from 0 to count - 1, and at least the first of them. */
FM_INLINE void fm_set_first_cpus(fm_cpu_set *set, long count) {
    memset(set, 0, sizeof *set);
    for (long cpu = 0; cpu == 0 || cpu < count; cpu++)
        fm_add_cpu(set, cpu);
}

FM_INLINE int fm_count_cpus(const fm_cpu_set *set) {
    int count = 0;
    for (size_t i = 0; i < FM_COUNT(set->words); i++)
        if (set->words[i]) count += __builtin_popcountl(set->words[i]);
    return count;
}

FM_INLINE bool fm_same_cpus(const fm_cpu_set *x, const fm_cpu_set *y) {
    return memcmp(x->words, y->words, sizeof x->words) == 0;
}

#endif
