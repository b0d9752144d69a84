#include "os/quota.h"

#include "base/arith.h"
#include "os/cancel.h"
#include "os/linux/file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Rounds down: a thread that spends the last fraction of a quota stalls all the others. */
static int64_t quota_of(const char *folder) {
    char line[64], *rest = line;
    int64_t quota = 0, period = 0;
    if (fm_read_line(folder, "cpu.max", line, sizeof line)) {
        quota = strtoll(line, &rest, 10); /* 0 for "max" */
        period = strtoll(rest, NULL, 10);
    } else if (fm_read_line(folder, "cpu.cfs_quota_us", line, sizeof line)) {
        quota = strtoll(line, NULL, 10);
        if (fm_read_line(folder, "cpu.cfs_period_us", line, sizeof line))
            period = strtoll(line, NULL, 10);
    }
    return quota > 0 && period > 0 ? fm_max(quota / period, 1) : INT_MAX;
}

/* A container may see its own group at the top of the mount, so missing folders are no error. */
static int64_t tightest_quota(const char *root, const char *mount, const char *group) {
    char folder[FM_PATH_BYTES];
    size_t top = strlen(root) + strlen(mount);
    if ((size_t)snprintf(folder, sizeof folder, "%s%s%s", root, mount, group) >= sizeof folder)
        return INT_MAX;
    int64_t cpus = quota_of(folder);
    for (char *slash = NULL; (slash = strrchr(folder + top, '/'));) {
        *slash = 0;
        cpus = fm_min(cpus, quota_of(folder));
    }
    return cpus;
}

static bool lists_cpu(char *controllers) {
    char *rest = NULL;
    for (char *name = strtok_r(controllers, ",", &rest); name; name = strtok_r(NULL, ",", &rest))
        if (strcmp(name, "cpu") == 0) return true;
    return false;
}

static int read_groups(const char *root) {
    char line[FM_PATH_BYTES];
    (void)snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    if (!groups) return 0;
    int64_t cpus = INT_MAX;
    while (fgets(line, sizeof line, groups)) { /* id:controllers:group */
        line[strcspn(line, "\n")] = 0;
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group) continue;
        *group++ = 0;
        if (!*controllers)
            cpus = fm_min(cpus, tightest_quota(root, "/sys/fs/cgroup", group));
        else if (lists_cpu(controllers))
            cpus = fm_min(cpus, tightest_quota(root, "/sys/fs/cgroup/cpu", group));
    }
    (void)fclose(groups);
    return cpus == INT_MAX ? 0 : (int)cpus;
}

int fm_cgroup_cpus(const char *root) {
    const int cancel_state = fm_disable_cancel();
    const int cpus = read_groups(root);
    fm_restore_cancel(cancel_state);
    return cpus;
}
