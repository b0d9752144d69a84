/* A thread with a pending pthread_cancel must come back from the library, and end only later. */
#include "os/mapping.h"
#include "os/mutex.h"
#include "support/cases.h"
#include "support/hosts.h"
#include "support/process.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct victim {
    void (*body)(void);
    bool has_returned;
} victim;

static void *cancel_then_call(void *argument) {
    victim *v = argument;
    pthread_cancel(pthread_self());
    v->body();
    v->has_returned = true;
    pthread_testcancel();
    return NULL;
}

static void check_survives(void (*body)(void)) {
    victim v = {.body = body};
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(pthread_create(&thread, NULL, cancel_then_call, &v), 0);
    assert_int_equal(pthread_join(thread, &result), 0);
    assert_true(v.has_returned);
    assert_ptr_equal(result, PTHREAD_CANCELED);
}

static product shared;

static void multiply(void) {
    fulmen_matmul(1, &shared.a.view, &shared.b.view, 0, &shared.c.view, &shared.recipe.options);
}

static int create_product(void **state) {
    (void)state;
    shared = product_create(threaded_recipe(&(fulmen_kernel_info){.type = FULMEN_F32}));
    return 0;
}

static int free_product(void **state) {
    (void)state;
    product_free(&shared);
    return 0;
}

static void count_cpus(void) {
    fulmen_set_threads(0);
}

/* It reads files, and complains about the variable. */
static void in_the_first_use(void **state) {
    (void)state;
    setenv("FULMEN_GUARD", "perhaps", 1);
    unsetenv("FULMEN_NUM_THREADS"), unsetenv("OMP_NUM_THREADS");
    capture_stderr();
    check_survives(count_cpus);
    assert_true(mentions(captured_stderr(), "FULMEN_GUARD"));
    check_survives(count_cpus);
}

static void in_starting_and_releasing_the_pool(void **state) {
    (void)state;
    for (int round = 0; round < 5; round++) {
        const int before = threads_started();
        check_survives(multiply);
        assert_true(threads_started() > before + 1);
        check_survives(fulmen_release);
    }
}

static void *allocate(void *host, size_t bytes) {
    (void)host;
    pthread_testcancel();
    return malloc(bytes);
}

static void release(void *host, void *memory, size_t bytes) {
    (void)host, (void)bytes;
    pthread_testcancel();
    free(memory);
}

static void pack_and_free(void) {
    fulmen_packed *packed = NULL;
    fulmen_pack(&shared.b.view, NULL, &packed);
    fulmen_packed_free(packed);
}

static void cancellable_for(void *host, int count, void (*task)(void *, int), void *job) {
    pthread_testcancel();
    for_in_order(host, count, task, job);
}

static void in_the_hosts_functions(void **state) {
    (void)state;
    fulmen_set_allocator(&(fulmen_allocator){sizeof(fulmen_allocator), allocate, release, NULL});
    check_survives(pack_and_free);
    fulmen_set_allocator(NULL);
    static int most_tasks;
    shared.recipe.options.parallel_for = cancellable_for;
    shared.recipe.options.parallel_host = &most_tasks;
    check_survives(multiply);
    assert_true(most_tasks > 1);
}

/* The GPU back ends call their drivers like this. */
static void block_under_locks(void) {
    static fm_mutex outer = FM_MUTEX_INIT, inner = FM_MUTEX_INIT;
    if (!fm_try_lock(&outer)) abort();
    fm_lock(&inner);
    fm_unlock(&inner);
    pthread_testcancel();
    fm_unlock(&outer);
    fm_lock(&inner);
    pthread_testcancel();
    fm_unlock(&inner);
}

static void map_a_file(void) {
    fm_mapping mapping;
    if (fm_map_file("/bin/sh", "the test", &mapping) == FULMEN_OK) fm_unmap_file(mapping);
}

static void under_a_lock_or_with_a_file_open(void **state) {
    (void)state;
    check_survives(block_under_locks);
    check_survives(map_a_file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_the_first_use),
        cmocka_unit_test_setup_teardown(in_starting_and_releasing_the_pool, create_product,
                                        free_product),
        cmocka_unit_test_setup_teardown(in_the_hosts_functions, create_product, free_product),
        cmocka_unit_test(under_a_lock_or_with_a_file_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
