/* What only the system can tell of the processor. */
#ifndef FM_OS_PROCESSOR_H
#define FM_OS_PROCESSOR_H

#include "base/compiler.h"
#include "os/cpu.h"

/* Adds to what the processor has said of itself: Arm's optional instructions, and the sizes of the
 * caches if those are still unknown. */
void fm_ask_system_about(fm_cpu *cpu);

FM_INLINE void fm_set_cache(fm_cpu *cpu, long level, int64_t bytes) {
    if (level == 1) cpu->l1_bytes = bytes;
    if (level == 2) cpu->l2_bytes = bytes;
    if (level == 3) cpu->l3_bytes = bytes;
}

#endif
