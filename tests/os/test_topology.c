/* Physical cores, read from a made-up /sys tree. */
#include "api/threads.h"
#include "fake_root.h"
#include "os/affinity.h"
#include "os/topology.h"

static void put_siblings(int cpu, const char *list) {
    char name[96];
    (void)snprintf(name, sizeof name, "sys/devices/system/cpu/cpu%d/topology/thread_siblings_list",
                   cpu);
    put(name, list);
}

static int cores_among(unsigned bits) {
    fm_cpu_set cpus = {0};
    for (int cpu = 0; cpu < 32; cpu++)
        if (bits >> cpu & 1) fm_add_cpu(&cpus, cpu);
    return fm_count_cores(root, &cpus);
}

static void only_cores_with_an_allowed_cpu_count(void **state) {
    (void)state;
    const char *const lists[] = {"0,4\n", "1,5\n", "2,6\n", "3,7\n"};
    for (int cpu = 0; cpu < 8; cpu++)
        put_siblings(cpu, lists[cpu % 4]);
    assert_int_equal(cores_among(0xff), 4);
    assert_int_equal(cores_among(0xf0), 4);
    assert_int_equal(cores_among(0x33), 2);
    assert_int_equal(cores_among(0x13), 2);
    assert_int_equal(cores_among(0x20), 1);
}

static void cores_may_differ_in_their_threads(void **state) {
    (void)state;
    const char *const lists[] = {"0-1\n", "0-1\n", "2-4,7\n", "2-4,7\n", "2-4,7\n", "5\n", "6\n"};
    for (int cpu = 0; cpu < COUNT(lists); cpu++)
        put_siblings(cpu, lists[cpu]);
    assert_int_equal(cores_among(0xff), 4);
}

static void a_cpu_without_a_sound_list_is_a_core(void **state) {
    (void)state;
    assert_int_equal(cores_among(0xf), 4);
    put_siblings(0, "none\n");
    put_siblings(1, "1-\n");
    put_siblings(2, "99999999999999999999,9-99999999999999999999\n");
    assert_int_equal(cores_among(0xf), 4);
}

static void check_default(int threads, const char *source) {
    fulmen_cpu_info cpu = {.size = sizeof cpu};
    assert_int_equal(fulmen_set_threads(0), FULMEN_OK);
    assert_int_equal(fulmen_get_cpu(&cpu), FULMEN_OK);
    assert_int_equal(cpu.threads, threads);
    assert_string_equal(cpu.threads_source, source);
}

static void the_default_is_one_thread_a_core(void **state) {
    (void)state;
    fm_cpu_set cpus;
    fm_process_cpus(&cpus, false);
    const int count = fm_count_cpus(&cpus);
    if (count < 2) skip();
    unsetenv("FULMEN_NUM_THREADS"), unsetenv("OMP_NUM_THREADS");
    fm_system_root = root;
    check_default(count < FULMEN_MAX_THREADS ? count : FULMEN_MAX_THREADS, "CPU affinity");
    for (int cpu = 0; cpu < FM_MOST_CPUS; cpu++)
        if (fm_has_cpu(&cpus, cpu)) put_siblings(cpu, "0-8191\n");
    check_default(1, "physical cores");
    fm_system_root = "";
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_ROOT(only_cores_with_an_allowed_cpu_count),
        IN_ROOT(cores_may_differ_in_their_threads),
        IN_ROOT(a_cpu_without_a_sound_list_is_a_core),
        IN_ROOT(the_default_is_one_thread_a_core),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
