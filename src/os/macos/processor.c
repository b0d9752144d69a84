#include "os/processor.h"

#include "os/macos/sysctl.h"

#include <string.h>

/* Level 0 is that of the fastest cores. Several of them share an L2, and the planner sizes each
 * thread's blocks for a cache of its own, so it is told one core's part. */
static void ask_about_caches(fm_cpu *cpu) {
    const int64_t sharers = fm_sysctl_number("hw.perflevel0.cpusperl2");
    if (sharers > 0) {
        cpu->l1_bytes = fm_sysctl_number("hw.perflevel0.l1dcachesize");
        cpu->l2_bytes = fm_sysctl_number("hw.perflevel0.l2cachesize") / sharers;
    } else {
        cpu->l1_bytes = fm_sysctl_number("hw.l1dcachesize");
        cpu->l2_bytes = fm_sysctl_number("hw.l2cachesize");
    }
    cpu->l3_bytes = fm_sysctl_number("hw.l3cachesize");
}

void fm_ask_system_about(fm_cpu *cpu) {
    if (!cpu->l2_bytes) ask_about_caches(cpu);
    if (!(cpu->features & FM_CPU_NEON)) return;
    char name[sizeof cpu->name] = "";
    size_t bytes = sizeof name - 1;
    if (sysctlbyname("machdep.cpu.brand_string", name, &bytes, NULL, 0) == 0)
        memcpy(cpu->name, name, sizeof name);
    if (!fm_sysctl_number("hw.optional.arm.FEAT_DotProd")) return;
    cpu->features |= FM_CPU_DOTPROD;
    if (fm_sysctl_number("hw.optional.arm.FEAT_I8MM")) cpu->features |= FM_CPU_I8MM;
}
