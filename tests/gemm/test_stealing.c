/* The ranges of tasks that threads steal from each other. */
#include "gemm/stealing.h"
#include "support/harness.h"
#include "support/hosts.h"

enum { THREADS = 5, TASKS = 3000 };

static fm_task_range ranges[THREADS];
static atomic_int runs[TASKS];

static void take_tasks(void *job, int own) {
    (void)job;
    for (int64_t task = 0; (task = fm_next_task(ranges, THREADS, own)) >= 0;)
        runs[task]++;
}

static void each_task_runs_once(void **state) {
    (void)state;
    static const int64_t starts[THREADS + 1] = {0, 1, 1, 2500, 2990, TASKS};
    for (int round = 1, most_tasks = 0; round <= 30; round++) {
        for (int i = 0; i < THREADS; i++)
            ranges[i] = fm_pack_range(starts[i], starts[i + 1]);
        (round % 3 ? for_on_threads : for_in_reverse)(&most_tasks, THREADS, take_tasks, NULL);
        for (int task = 0; task < TASKS; task++)
            assert_int_equal(runs[task], round);
    }
}

static void a_thief_takes_the_back_half_of_the_longest_range(void **state) {
    (void)state;
    ranges[0] = fm_pack_range(0, 1);
    ranges[1] = fm_pack_range(1, 4);
    ranges[2] = fm_pack_range(4, 12);
    static const int64_t order[] = {0, 8, 9, 10, 11, 6, 7};
    for (int i = 0; i < COUNT(order); i++)
        assert_int_equal(fm_next_task(ranges, 3, 0), order[i]);
    assert_int_equal(fm_next_task(ranges, 3, 2), 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once),
        cmocka_unit_test(a_thief_takes_the_back_half_of_the_longest_range)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
