#include "os/processor.h"

#include "base/arith.h"
#include "os/linux/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

static void probe_caches_in_sysfs(fm_cpu *cpu) {
    for (int index = 0;; index++) {
        char folder[64], level[16], type[16], size[32];
        (void)snprintf(folder, sizeof folder, "/sys/devices/system/cpu/cpu0/cache/index%d", index);
        if (!fm_read_line(folder, "level", level, sizeof level) ||
            !fm_read_line(folder, "type", type, sizeof type) ||
            !fm_read_line(folder, "size", size, sizeof size))
            return;
        if (strcmp(type, "Instruction") != 0)
            fm_set_cache(cpu, strtol(level, NULL, 10), strtol(size, NULL, 10) * FM_KIB);
    }
}

void fm_ask_system_about(fm_cpu *cpu) {
#if defined(__aarch64__)
    enum { HAS_I8MM = 1 << 13 }; /* HWCAP2_I8MM, which older C libraries lack */
    const bool dotprod = getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
    const bool i8mm = dotprod && getauxval(AT_HWCAP2) & HAS_I8MM;
    cpu->features |= (dotprod ? FM_CPU_DOTPROD : 0) | (i8mm ? FM_CPU_I8MM : 0);
#endif
    if (!cpu->l2_bytes) probe_caches_in_sysfs(cpu);
}
