/* Windows keeps a mask for the process, and a new thread takes that one, not its creator's. */
#include "os/affinity.h"

#include "os/windows/groups.h"

static void add_active_groups(const SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX *record, void *cpus) {
    const PROCESSOR_GROUP_INFO *groups = record->Group.GroupInfo;
    for (WORD group = 0; group < record->Group.ActiveGroupCount; group++)
        fm_add_group(cpus,
                     (GROUP_AFFINITY){.Mask = groups[group].ActiveProcessorMask, .Group = group});
}

static void machine_cpus(fm_cpu_set *cpus) {
    fm_set_first_cpus(cpus, 1);
    fm_visit_processor_records(RelationGroup, add_active_groups, cpus);
}

int fm_current_cpu(void) {
    PROCESSOR_NUMBER cpu;
    GetCurrentProcessorNumberEx(&cpu);
    return cpu.Group * FM_CPUS_PER_GROUP + cpu.Number;
}

void fm_thread_cpus(fm_cpu_set *cpus) {
    GROUP_AFFINITY own;
    memset(cpus, 0, sizeof *cpus);
    if (GetThreadGroupAffinity(GetCurrentThread(), &own))
        fm_add_group(cpus, own);
    else
        machine_cpus(cpus);
}

/* The two masks are of the process's group. If they are equal, nobody has confined the process, and
 * it may use the other groups too. */
void fm_process_cpus(fm_cpu_set *cpus, bool asks_openmp) {
    (void)asks_openmp;
    DWORD_PTR allowed = 0, present = 0;
    GROUP_AFFINITY own;
    if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present) && allowed &&
        allowed != present && GetThreadGroupAffinity(GetCurrentThread(), &own)) {
        memset(cpus, 0, sizeof *cpus);
        fm_add_group(cpus, (GROUP_AFFINITY){.Mask = allowed, .Group = own.Group});
    } else {
        machine_cpus(cpus);
    }
}

void fm_launcher_cpus(fm_cpu_set *cpus) {
    machine_cpus(cpus);
}
