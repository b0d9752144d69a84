/* Which threads run a loop's tasks, when one caller or many use the pool. Tasks wait for each other
 * here, which real ones must not, so a worker that fails to come shows as a wait that runs out. */
#include "pool/workers.h"
#include "support/harness.h"
#include "support/process.h"

#include <fenv.h>
#include <pthread.h>

enum { MOST_TASKS = 300 };

static atomic_bool has_timed_out;

static void await_count(const atomic_int *count, int least) {
    for (int tries = 0; *count < least && !has_timed_out; tries++) {
        if (tries == 20000) has_timed_out = true;
        sleep_milliseconds(1);
    }
}

/* One caller's loop, and what became of it. */
typedef struct call {
    int threads, count;
    atomic_int *gate; /* if set, no task ends before this is `opens_at` */
    int opens_at, rounding;
    uint32_t mode; /* the caller's */
    atomic_int begun, faults;
    atomic_int is_in_use[FULMEN_MAX_THREADS];
    int runs[MOST_TASKS], thread_of[MOST_TASKS]; /* plain, so that TSan checks their hand-over */
    bool saw_flag;
    pthread_t caller, runner_of[MOST_TASKS];
} call;

static void run_task(const void *job, int64_t index, int thread) {
    call *c = (call *)job;
    c->faults +=
        thread >= c->threads || c->is_in_use[thread]++ || fm_get_float_state().mode != c->mode;
    c->runs[index]++, c->thread_of[index] = thread, c->runner_of[index] = pthread_self();
    c->begun++;
    if (c->gate) await_count(c->gate, c->opens_at);
    if (index % 3 == 0) sched_yield(); /* lets workers in on a small machine */
    if (index == 1 && c->rounding == FE_UPWARD) {
        volatile float zero = 0, quotient = 1 / zero;
        (void)quotient;
    }
    c->is_in_use[thread]--;
}

static void *make_call(void *argument) {
    call *c = argument;
    fesetround(c->rounding);
    c->mode = fm_get_float_state().mode;
    feclearexcept(FE_ALL_EXCEPT);
    fm_parallel_for(&(fm_team){.threads = c->threads}, c->count, run_task, c);
    c->saw_flag = fetestexcept(FE_DIVBYZERO) != 0;
    fesetround(FE_TONEAREST);
    return NULL;
}

static bool is_right(const call *c) {
    for (int index = 0; index < c->count; index++)
        if (c->runs[index] != 1) return false;
    return !c->faults && !has_timed_out && c->saw_flag == (c->rounding == FE_UPWARD);
}

static void start(call *c) {
    assert_int_equal(pthread_create(&c->caller, NULL, make_call, c), 0);
}

static void finish(call *c) {
    pthread_join(c->caller, NULL);
    assert_true(is_right(c));
}

static int without_a_pool(void **state) {
    (void)state;
    has_timed_out = false;
    limit_thread_starts(-1);
    fm_stop_pool();
    fm_size_pool(1);
    return 0;
}

static void a_worker_joins_a_loop_that_is_under_way(void **state) {
    (void)state;
    static atomic_int gate;
    static call first = {.threads = 2, .count = 2, .gate = &gate, .opens_at = 1};
    static call second = {
        .threads = 2, .count = 2, .gate = &second.begun, .opens_at = 2, .rounding = FE_UPWARD};
    start(&first);
    await_count(&first.begun, 2);
    start(&second);
    await_count(&second.begun, 1);
    gate = 1;
    finish(&first), finish(&second);
    assert_true(pthread_equal(first.runner_of[1], second.runner_of[1]));
    assert_int_equal(fm_count_workers(), 1);
}

static void a_caller_does_not_wait_for_a_busy_pool(void **state) {
    (void)state;
    static atomic_int gate;
    static call first = {.threads = 3, .count = 3, .gate = &gate, .opens_at = 1};
    static call second = {.threads = 3, .count = 9};
    start(&first);
    await_count(&first.begun, 3);
    make_call(&second);
    gate = 1;
    finish(&first);
    assert_true(is_right(&second));
}

static void the_pool_grows_for_concurrent_callers_up_to_its_size(void **state) {
    (void)state;
    static atomic_int gate;
    static call calls[3];
    fm_size_pool(5);
    for (int i = 0; i < COUNT(calls); i++) {
        calls[i] = (call){.threads = 3, .count = 3, .gate = &gate, .opens_at = 1};
        start(&calls[i]);
        await_count(&calls[i].begun, i < 2 ? 3 : 1);
    }
    gate = 1;
    for (int i = 0; i < COUNT(calls); i++)
        finish(&calls[i]);
    assert_int_equal(fm_count_workers(), 4);
}

static void every_thread_of_a_large_team_gets_its_own_task(void **state) {
    (void)state;
    static call c;
    const int teams[] = {2, 6, 65, 5, test_quick() ? 22 : FULMEN_MAX_THREADS, 64};
    for (int i = 0; i < COUNT(teams); i++) {
        c = (call){.threads = teams[i], .count = teams[i], .gate = &c.begun, .opens_at = teams[i]};
        make_call(&c);
        assert_true(is_right(&c));
        for (int index = 0; index < c.count; index++)
            assert_int_equal(c.thread_of[index], index);
    }
}

static void *call_repeatedly(void *argument) {
    call *c = argument;
    const int seed = c->count;
    bool passed = true;
    for (int round = 0; passed && round < (test_quick() ? 40 : 400); round++) {
        *c = (call){.threads = 2 + (seed + round) % 9,
                    .count = 2 + (seed * 7 + round * 13) % 30,
                    .rounding = (seed + round) % 3 ? FE_TONEAREST : FE_UPWARD};
        make_call(c);
        passed = is_right(c);
        if (round % 16 == seed) fm_stop_pool();
        if (round % 4 == 0) sched_yield();
    }
    return passed ? c : NULL;
}

static void callers_come_and_go(void **state) {
    (void)state;
    static call calls[6];
    pthread_t threads[COUNT(calls)];
    fm_size_pool(16);
    for (int i = 0; i < COUNT(calls); i++) {
        calls[i].count = i;
        assert_int_equal(pthread_create(&threads[i], NULL, call_repeatedly, &calls[i]), 0);
    }
    for (int i = 0; i < COUNT(calls); i++) {
        void *passed = NULL;
        pthread_join(threads[i], &passed);
        assert_non_null(passed);
    }
}

static void more_callers_than_loops_all_finish(void **state) {
    (void)state;
    static atomic_int gate;
    static call calls[FM_MOST_LOOPS + 2];
    for (int i = 0; i < COUNT(calls); i++) {
        calls[i] = (call){.threads = 2, .count = 3, .gate = &gate, .opens_at = 1};
        start(&calls[i]);
        await_count(&calls[i].begun, 1);
    }
    gate = 1;
    for (int i = 0; i < COUNT(calls); i++)
        finish(&calls[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_worker_joins_a_loop_that_is_under_way, without_a_pool),
        cmocka_unit_test_setup(a_caller_does_not_wait_for_a_busy_pool, without_a_pool),
        cmocka_unit_test_setup(the_pool_grows_for_concurrent_callers_up_to_its_size,
                               without_a_pool),
        cmocka_unit_test_setup(every_thread_of_a_large_team_gets_its_own_task, without_a_pool),
        cmocka_unit_test_setup(callers_come_and_go, without_a_pool),
        cmocka_unit_test_setup(more_callers_than_loops_all_finish, without_a_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
