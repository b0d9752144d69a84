#include "os/processor.h"

/* The planner has sizes of its own for caches that stay unknown. */
void fm_ask_system_about(fm_cpu *cpu) {
    (void)cpu;
}
