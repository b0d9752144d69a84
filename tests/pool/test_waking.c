/* When a worker is woken. */
#include "pool/workers.h"
#include "support/harness.h"
#include "support/process.h"

enum { TRIES = 200 }; /* a busy machine may hold a thread up at any one of them */

static void take_a_millisecond(const void *job, int64_t index, int thread) {
    (void)job, (void)index, (void)thread;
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

enum { TEAM = 40 };

static _Thread_local int wake_count;

/* The linker sends the pool's calls of fm_wake here. */
void real_wake(atomic_int *word) __asm__("__real_fm_wake");
void counted_wake(atomic_int *word) __asm__("__wrap_fm_wake");

void counted_wake(atomic_int *word) {
    wake_count++;
    real_wake(word);
}

static int take_wake_count(void) {
    const int count = wake_count;
    wake_count = 0;
    return count;
}

/* Notes how many others each thread had woken when its task began, and waits for the whole team. */
static void meet(const void *job, int64_t index, int thread) {
    (void)index;
    atomic_int *wakes = (atomic_int *)job, *arrived = &wakes[TEAM];
    wakes[thread] = take_wake_count();
    ++*arrived;
    for (int tries = 0; tries < 20000 && *arrived < TEAM; tries++)
        sleep_milliseconds(1);
}

static void no_thread_wakes_more_than_a_few_others(void **state) {
    (void)state;
    bool have_all_slept = false;
    for (int i = 0; i < TRIES && !have_all_slept; i++) {
        atomic_int wakes[TEAM + 1] = {0};
        sleep_milliseconds(10 + i);
        take_wake_count();
        fm_parallel_for(&(fm_team){.threads = TEAM}, TEAM, meet, wakes);
        int total = 0;
        for (int thread = 0; thread < TEAM; thread++) {
            assert_in_range(wakes[thread], 0, FM_FAN_OUT);
            total += wakes[thread];
        }
        have_all_slept = total == TEAM - 1;
    }
    assert_true(have_all_slept);
    fm_stop_pool();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(brief_loops_wake_the_pool_only_in_a_stream),
        cmocka_unit_test(no_thread_wakes_more_than_a_few_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
