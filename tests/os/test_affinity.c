/* Where the workers may run, and how many a call gets. The library counts CPUs at first use, so
 * each case runs in a child, and the parent never calls it. */
#include "api/options.h"
#include "api/settings.h"
#include "support/cases.h"
#include "support/hosts.h"
#include "support/linux/binding.h"
#include "support/process.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Two of this machine's CPUs, together and each alone. */
static cpu_set_t both, first, second;

/* The static library's calls come here. */
static atomic_int masks_read, masks_set;

int sched_setaffinity(pid_t pid, size_t cpusetsize, const cpu_set_t *cpuset) {
    masks_set++;
    return (int)syscall(SYS_sched_setaffinity, pid, cpusetsize, cpuset);
}

int sched_getaffinity(pid_t pid, size_t cpusetsize, cpu_set_t *cpuset) {
    masks_read++;
    CPU_ZERO_S(cpusetsize, cpuset);
    return syscall(SYS_sched_getaffinity, pid, cpusetsize, cpuset) < 0 ? -1 : 0;
}

static int default_threads(void) {
    fulmen_cpu_info cpu = {.size = sizeof cpu};
    assert_int_equal(fulmen_get_cpu(&cpu), FULMEN_OK);
    return cpu.threads;
}

static int team_for(int threads) {
    return fm_team_of(&(fulmen_options){.threads = threads}).threads;
}

typedef struct census {
    cpu_set_t *masks;
    atomic_int *arrived;
    int threads;
} census;

/* No task ends before all have begun, so each is on a thread of its own. */
static void report_mask(const void *job, int64_t index, int thread) {
    (void)index;
    const census *c = job;
    sched_getaffinity(0, sizeof *c->masks, &c->masks[thread]);
    ++*c->arrived;
    while (*c->arrived < c->threads)
        sleep_milliseconds(1);
}

static void check_workers_have(const cpu_set_t *expected, int threads) {
    cpu_set_t masks[4];
    atomic_int arrived = 0;
    fm_parallel_for(&(fm_team){.threads = threads}, threads, report_mask,
                    &(census){masks, &arrived, threads});
    for (int thread = 1; thread < threads; thread++)
        assert_true(CPU_EQUAL(&masks[thread], expected));
}

static void *call_while_pinned(void *unused) {
    cpu_set_t own;
    assert_int_equal(sched_setaffinity(0, sizeof second, &second), 0);
    assert_int_equal(team_for(8), 2);
    check_workers_have(&both, 2);
    assert_int_equal(sched_getaffinity(0, sizeof own, &own), 0);
    assert_true(CPU_EQUAL(&own, &second));
    return unused;
}

/* No thread has both CPUs, as when a host gives each of its threads one. */
static void a_pinned_caller_does_not_pin_the_pool(void) {
    bind_process(&first);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, call_while_pinned, NULL), 0);
    pthread_join(thread, NULL);
}

static void taskset_binds_the_pool(void) {
    bind_process(&second);
    assert_int_equal(default_threads(), 1);
    check_workers_have(&second, 3);
}

/* As it loads, libgomp binds this thread to its first place. */
static void load_openmp(void) {
    bind_process(&both);
    setenv("OMP_PROC_BIND", "true", 1), setenv("OMP_PLACES", "threads", 1);
    if (!dlopen("libgomp.so.1", RTLD_NOW | RTLD_LOCAL)) {
        print_message("libgomp is not installed, so this case checks nothing\n");
        _exit(getenv("CI") && !getenv("FULMEN_TEST_QUICK"));
    }
    cpu_set_t own;
    assert_int_equal(sched_getaffinity(0, sizeof own, &own), 0);
    assert_true(CPU_EQUAL(&own, &first));
    bind_process(&first);
}

static void openmp_tells_its_places(void) {
    load_openmp();
    assert_int_equal(team_for(8), 2);
    check_workers_have(&both, 2);
    /* A later taskset also binds the workers that have yet to start. */
    bind_process(&first);
    check_workers_have(&first, 3);
}

static void taskset_overrules_openmp(void) {
    load_openmp();
    taskset_binds_the_pool();
}

static void do_nothing(const void *job, int64_t index, int thread) {
    (void)job, (void)index, (void)thread;
}

/* No reading and writing of a mask is atomic, so one that the library wrote could undo the host's.
 * Here a worker is on its caller's CPU, and is then free to leave it. */
static void a_running_worker_never_sets_its_mask(void) {
    bind_process(&both);
    check_workers_have(&both, 2);
    for (int round = 0; round < 20; round++) {
        bind_process(&first);
        check_workers_have(&first, 2);
        bind_process(&both);
        const int before = masks_set;
        for (int call = 0; call < 100; call++)
            fm_parallel_for(&(fm_team){.threads = 2}, 2, do_nothing, NULL);
        sleep_milliseconds(1);
        assert_int_equal(masks_set, before);
    }
}

static void a_team_has_no_more_threads_than_cpus(void) {
    bind_process(&both);
    setenv("FULMEN_NUM_THREADS", "64", 1);
    assert_int_equal(default_threads(), 64);
    assert_int_equal(fm_get_settings()->threads, 2);
    assert_int_equal(team_for(0), 2);
    assert_int_equal(team_for(1), 1);
    recipe r = threaded_recipe(&(fulmen_kernel_info){.type = FULMEN_F32});
    r.options.threads = 64;
    assert_true(recipe_passes(r));
    assert_int_equal(threads_started(), 1);

    assert_int_equal(fm_team_of(&(fulmen_options){.parallel_for = for_in_order}).threads, 64);
    assert_int_equal(
        fm_team_of(&(fulmen_options){.threads = 9, .parallel_for = for_in_order}).threads, 9);
}

static void the_cap_follows_a_mask_that_grows(void) {
    bind_process(&first);
    setenv("FULMEN_NUM_THREADS", "8", 1);
    assert_int_equal(team_for(0), 1);
    bind_process(&both);
    while (team_for(0) < 2)
        sleep_milliseconds(10);
    assert_int_equal(fm_get_settings()->threads, 2);

    sleep_milliseconds(150);
    const int before = masks_read;
    assert_int_equal(team_for(2), 2);
    assert_int_equal(masks_read, before);
}

static void the_default_can_be_set_and_restored(void) {
    bind_process(&first);
    assert_int_equal(fulmen_set_threads(5), FULMEN_OK); /* the very first call */
    assert_int_equal(fulmen_set_threads(-1), FULMEN_INVALID_ARGUMENT);
    assert_int_equal(fulmen_set_threads(FULMEN_MAX_THREADS + 1), FULMEN_INVALID_ARGUMENT);
    assert_true(mentions(fulmen_last_error(), "threads"));
    assert_int_equal(default_threads(), 5);
    assert_int_equal(fm_get_settings()->threads, 1);
    assert_int_equal(fulmen_set_threads(0), FULMEN_OK);
    assert_int_equal(default_threads(), 1);
    bind_process(&both);
    assert_int_equal(fulmen_set_threads(5), FULMEN_OK);
    assert_int_equal(fm_get_settings()->threads, 2);
}

static void run_case(const void *argument) {
    unsetenv("FULMEN_NUM_THREADS"), unsetenv("OMP_NUM_THREADS");
    cap_threads_at_cpus();
    (*(void (*const *)(void))argument)();
}

static void in_child(void **state) {
    if (CPU_COUNT(&both) < 2) skip();
    assert_true(child_succeeds(child_start(run_case, *state)));
}

static void pick_two_cpus(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
    for (int cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&both) < 2; cpu++) {
        if (!CPU_ISSET(cpu, &allowed)) continue;
        CPU_SET(cpu, CPU_COUNT(&both) ? &second : &first);
        CPU_SET(cpu, &both);
    }
}

#define IN_CHILD(test)                                                                             \
    {                                                                                              \
#test, in_child, NULL, NULL, &(void (*)(void)) {                                           \
            test                                                                                   \
        }                                                                                          \
    }

int main(void) {
    pick_two_cpus();
    const struct CMUnitTest tests[] = {
        IN_CHILD(a_pinned_caller_does_not_pin_the_pool),
        IN_CHILD(taskset_binds_the_pool),
        IN_CHILD(openmp_tells_its_places),
        IN_CHILD(taskset_overrules_openmp),
        IN_CHILD(a_running_worker_never_sets_its_mask),
        IN_CHILD(a_team_has_no_more_threads_than_cpus),
        IN_CHILD(the_cap_follows_a_mask_that_grows),
        IN_CHILD(the_default_can_be_set_and_restored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
