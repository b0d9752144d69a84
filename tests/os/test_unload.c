/* dlclose of the shared library, while a thread that used it is still alive. */
#include "support/barrier.h"
#include "support/cases.h"
#include "support/process.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

typedef fulmen_status matmul_function(double, const fulmen_matrix *, const fulmen_matrix *, double,
                                      const fulmen_matrix *, const fulmen_options *);

typedef struct user {
    matmul_function *matmul;
    const product *p;
    barrier step;
    fulmen_status good_call, bad_call;
} user;

static void *use_then_outlive(void *argument) {
    user *u = argument;
    const product *p = u->p;
    u->good_call = u->matmul(1, &p->a.view, &p->b.view, 0, &p->c.view, &p->recipe.options);
    u->bad_call = u->matmul(1, NULL, NULL, 0, NULL, NULL);
    barrier_wait(&u->step);
    barrier_wait(&u->step);
    return NULL;
}

static void load_use_and_unload(const void *kernel) {
    product p = product_create(threaded_recipe(kernel));
    for (int round = 0; round < 2; round++) {
        void *library = dlopen(SHARED_LIBRARY, RTLD_NOW | RTLD_LOCAL);
        assert_non_null(library);
        void *symbol = dlsym(library, "fulmen_matmul");
        assert_non_null(symbol);
        user u = {.p = &p};
        memcpy(&u.matmul, &symbol, sizeof symbol);
        barrier_init(&u.step, 2);
        product_reset(&p);

        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, use_then_outlive, &u), 0);
        barrier_wait(&u.step);
        assert_int_equal(dlclose(library), 0);
        barrier_wait(&u.step);
        pthread_join(thread, NULL);
        barrier_destroy(&u.step);
        /* Time for a worker that was left behind to run into unmapped code. */
        sleep_milliseconds(10);
        assert_int_equal(u.good_call, FULMEN_OK);
        assert_int_equal(u.bad_call, FULMEN_INVALID_ARGUMENT);
        assert_true(product_matches(&p));
    }
    product_free(&p);
}

static void a_thread_outlives_the_library(void **state) {
    assert_true(child_succeeds(child_start(load_use_and_unload, *state)));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_thread_outlives_the_library)};
    return run_on_each_kernel(tests, COUNT(tests), REGISTERED);
}
