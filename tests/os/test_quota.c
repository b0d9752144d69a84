/* CPU quotas, read from made-up /proc and /sys trees. */
#include "fake_root.h"
#include "os/quota.h"

static void no_quota_reads_as_zero(void **state) {
    (void)state;
    assert_int_equal(fm_cgroup_cpus(root), 0);
    put("proc/self/cgroup", "nonsense\n1:cpu:/\n0::/job\n");
    put("sys/fs/cgroup/job/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(fm_cgroup_cpus(root), 0);
}

static void a_quota_counts_whole_cpus_and_at_least_one(void **state) {
    (void)state;
    const struct {
        const char *text;
        int cpus;
    } cases[] = {{"100000 100000\n", 1}, {"20000 100000\n", 1}, {"250000 100000", 2}, {"8 1\n", 8}};
    put("proc/self/cgroup", "0::/\n");
    for (int i = 0; i < COUNT(cases); i++) {
        put("sys/fs/cgroup/cpu.max", cases[i].text);
        assert_int_equal(fm_cgroup_cpus(root), cases[i].cpus);
    }
}

static void the_tightest_ancestor_wins(void **state) {
    (void)state;
    put("proc/self/cgroup", "0::/pod/job/step\n");
    put("sys/fs/cgroup/pod/cpu.max", "300000 100000\n");
    put("sys/fs/cgroup/pod/job/step/cpu.max", "600000 100000\n");
    put("sys/fs/cgroup/other/cpu.max", "100000 100000\n");
    assert_int_equal(fm_cgroup_cpus(root), 3);
}

static void a_version_1_container_sees_its_group_at_the_top(void **state) {
    (void)state;
    put("proc/self/cgroup", "3:cpuset:/small\n2:cpuacct,cpu:/docker/0123\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
    put("sys/fs/cgroup/cpu/small/cpu.cfs_quota_us", "1\n");
    put("sys/fs/cgroup/cpu/small/cpu.cfs_period_us", "1\n");
    assert_int_equal(fm_cgroup_cpus(root), 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_ROOT(no_quota_reads_as_zero),
        IN_ROOT(a_quota_counts_whole_cpus_and_at_least_one),
        IN_ROOT(the_tightest_ancestor_wins),
        IN_ROOT(a_version_1_container_sees_its_group_at_the_top),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
