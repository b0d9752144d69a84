/* Processor groups. Windows splits a large machine into groups of up to 64 CPUs, and before
 * Windows 11 it keeps a process's threads in one of them unless they ask for another. In a set, a
 * CPU's number is 64 times its group plus its place in that. */
#ifndef FM_OS_WINDOWS_GROUPS_H
#define FM_OS_WINDOWS_GROUPS_H

#include "os/cpu_set.h"

#include <windows.h>

enum { FM_CPUS_PER_GROUP = 64 };

void fm_add_group(fm_cpu_set *cpus, GROUP_AFFINITY group);

/* The part of the set that is in one group. */
GROUP_AFFINITY fm_group_within(const fm_cpu_set *cpus, int group);

/* The group for the thread of that index. Threads are dealt to the groups in turn, and a group is
 * passed over once it has a thread for each of its CPUs in the set. */
GROUP_AFFINITY fm_group_for_thread(const fm_cpu_set *cpus, int index);

/* Calls `visit` with each record that the system has of a kind; with none if it cannot be asked. */
typedef void fm_record_visitor(const SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX *record,
                               void *context);
void fm_visit_processor_records(LOGICAL_PROCESSOR_RELATIONSHIP kind, fm_record_visitor *visit,
                                void *context);

#endif
