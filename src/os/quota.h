/* How much CPU time this process may use. */
#ifndef FM_OS_QUOTA_H
#define FM_OS_QUOTA_H

/* The tightest CPU quota of this process's cgroups (v1 or v2) and their ancestors, in whole CPUs
 * and at least 1; 0 if there is none. `root` is "" except in tests. */
int fm_cgroup_cpus(const char *root);

#endif
