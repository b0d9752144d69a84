/* When a worker is woken, and where it then runs. */
#include "os/thread.h"
#include "pool/pool.h"
#include "support/harness.h"
#include "support/process.h"

#include <sched.h>
#include <sys/prctl.h>

enum { TRIES = 200 }; /* a busy machine may hold a thread up at any one of them */

static void take_a_millisecond(const void *job, int64_t index, int seat) {
    (void)job, (void)index, (void)seat;
    sleep_milliseconds(1);
}

static void brief_loops_wake_the_pool_only_in_a_stream(void **state) {
    (void)state;
    const fm_team team = {.threads = 2, .is_brief = true};
    const int before = threads_started();
    for (int i = 0; i < 3; i++) {
        sleep_milliseconds(2);
        fm_parallel_for(&team, 2, take_a_millisecond, NULL);
    }
    assert_int_equal(threads_started(), before);
    /* It is the pause between them that counts, however long they turn out to be. */
    for (int i = 0; i < TRIES && threads_started() == before; i++)
        fm_parallel_for(&team, 2, take_a_millisecond, NULL);
    assert_int_equal(threads_started(), before + 1);
    fm_stop_pool();
}

static void a_thread_leaves_a_cpu_and_keeps_its_affinity(void **state) {
    (void)state;
    cpu_set_t before, after;
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    const bool can_move = CPU_COUNT(&before) > 1 && prctl(PR_GET_SECCOMP) == 0;
    int moves = 0;
    for (int i = 0; i < TRIES; i++) {
        const int cpu = fm_current_cpu();
        fm_leave_cpu(cpu, 2);
        moves += fm_current_cpu() != cpu;
        assert_int_equal(sched_getaffinity(0, sizeof after, &after), 0);
        assert_true(CPU_EQUAL(&before, &after));
    }
    if (can_move) assert_true(moves > TRIES / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(brief_loops_wake_the_pool_only_in_a_stream),
        cmocka_unit_test(a_thread_leaves_a_cpu_and_keeps_its_affinity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
