#include "os/windows/groups.h"

#include <stdlib.h>

void fm_add_group(fm_cpu_set *cpus, GROUP_AFFINITY group) {
    for (int place = 0; place < (int)(8 * sizeof group.Mask); place++)
        if (group.Mask >> place & 1) fm_add_cpu(cpus, group.Group * FM_CPUS_PER_GROUP + place);
}

GROUP_AFFINITY fm_group_within(const fm_cpu_set *cpus, int group) {
    GROUP_AFFINITY part = {.Group = (WORD)group};
    for (int place = 0; place < (int)(8 * sizeof part.Mask); place++)
        if (fm_has_cpu(cpus, group * FM_CPUS_PER_GROUP + place)) part.Mask |= (KAFFINITY)1 << place;
    return part;
}

GROUP_AFFINITY fm_group_for_thread(const fm_cpu_set *cpus, int index) {
    const int count = fm_count_cpus(cpus);
    int to_skip = count ? index % count : 0;
    for (int place = 0; place < FM_CPUS_PER_GROUP; place++)
        for (int group = 0; group < FM_MOST_CPUS / FM_CPUS_PER_GROUP; group++)
            if (fm_has_cpu(cpus, group * FM_CPUS_PER_GROUP + place) && to_skip-- == 0)
                return fm_group_within(cpus, group);
    return (GROUP_AFFINITY){0};
}

void fm_visit_processor_records(LOGICAL_PROCESSOR_RELATIONSHIP kind, fm_record_visitor *visit,
                                void *context) {
    DWORD bytes = 0;
    GetLogicalProcessorInformationEx(kind, NULL, &bytes);
    char *records = bytes ? malloc(bytes) : NULL;
    if (records && GetLogicalProcessorInformationEx(kind, (void *)records, &bytes)) {
        for (DWORD at = 0; at < bytes;) {
            const SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX *record = (void *)(records + at);
            visit(record, context);
            at += record->Size;
        }
    }
    free(records);
}
