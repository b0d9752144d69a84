#include "os/topology.h"

#include "os/windows/groups.h"

typedef struct tally {
    const fm_cpu_set *cpus;
    int cores;
} tally;

/* A core never spans groups, so its record has one mask. */
static void count_core(const SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX *record, void *context) {
    tally *t = context;
    const GROUP_AFFINITY core = record->Processor.GroupMask[0];
    t->cores += (fm_group_within(t->cpus, core.Group).Mask & core.Mask) != 0;
}

int fm_count_cores(const char *root, const fm_cpu_set *cpus) {
    (void)root;
    tally t = {cpus, 0};
    fm_visit_processor_records(RelationProcessorCore, count_core, &t);
    return t.cores ? t.cores : fm_count_cpus(cpus);
}
