/* Processor groups, on made-up machines, and the mask of this process. */
#include "os/affinity.h"
#include "os/topology.h"
#include "os/windows/groups.h"
#include "support/harness.h"
#include "support/process.h"

/* Windows' `long` has 32 bits, and the last CPU of a group does not fit in it. */
static void a_group_keeps_all_its_64_bits(void **state) {
    (void)state;
    const GROUP_AFFINITY group = {.Mask = 0x8000000100000003, .Group = 2};
    fm_cpu_set cpus = {0};
    fm_add_group(&cpus, group);
    assert_int_equal(fm_count_cpus(&cpus), 4);
    assert_true(fm_has_cpu(&cpus, 2 * 64 + 63) && fm_has_cpu(&cpus, 2 * 64 + 32));
    assert_int_equal(fm_group_within(&cpus, 2).Mask, group.Mask);
    assert_int_equal(fm_group_within(&cpus, 1).Mask, 0);
}

static void threads_are_dealt_to_the_groups_in_turn(void **state) {
    (void)state;
    const KAFFINITY masks[] = {~(KAFFINITY)0, ~(KAFFINITY)0, 0xff};
    fm_cpu_set cpus = {0};
    for (int group = 0; group < COUNT(masks); group++)
        fm_add_group(&cpus, (GROUP_AFFINITY){.Mask = masks[group], .Group = (WORD)group});
    int threads[COUNT(masks)] = {0};
    for (int index = 0; index < 2 * (64 + 64 + 8); index++) {
        const GROUP_AFFINITY group = fm_group_for_thread(&cpus, index);
        assert_in_range(group.Group, 0, COUNT(masks) - 1);
        assert_int_equal(group.Mask, masks[group.Group]);
        if (index < 3 * 8) assert_int_equal(group.Group, index % 3);
        threads[group.Group]++;
    }
    assert_memory_equal(threads, ((int[]){2 * 64, 2 * 64, 2 * 8}), sizeof threads);
}

static void the_process_has_the_machine_until_it_is_confined(void **state) {
    (void)state;
    fm_cpu_set cpus;
    fm_launcher_cpus(&cpus);
    const int all = fm_count_cpus(&cpus);
    assert_int_equal(all, GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
    assert_in_range(fm_count_cores("", &cpus), (all + 3) / 4, all);
    assert_true(fm_has_cpu(&cpus, fm_current_cpu()));

    assert_true(bind_process_to_one_cpu());
    fm_process_cpus(&cpus, true);
    assert_int_equal(fm_count_cpus(&cpus), 1);
    assert_int_equal(fm_count_cores("", &cpus), 1);
    assert_true(fm_has_cpu(&cpus, fm_current_cpu()));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_group_keeps_all_its_64_bits),
        cmocka_unit_test(threads_are_dealt_to_the_groups_in_turn),
        cmocka_unit_test(the_process_has_the_machine_until_it_is_confined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
