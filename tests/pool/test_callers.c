/* The threads that call the library: many, small, forking, or in another floating-point mode. */
#include "os/float_mode.h"
#include "support/barrier.h"
#include "support/cases.h"
#include "support/hosts.h"
#include "support/process.h"

#include <fenv.h>
#include <pthread.h>
#include <stdlib.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

/* By default ThreadSanitizer ends a forked child that starts threads. */
const char *sanitizer_options(void) __asm__("__tsan_default_options");
const char *sanitizer_options(void) {
    return "die_after_fork=0";
}

/* Shares the inputs of a product that has been checked, and must get its bits in its own C. */
typedef struct caller {
    pthread_t thread;
    product own;
    const product *model;
    barrier *start;
    atomic_bool repeat;
    atomic_int calls;
    bool passed;
} caller;

static void *call(void *argument) {
    caller *c = argument;
    if (c->start) barrier_wait(c->start);
    do {
        c->passed = product_gives(&c->own, &c->model->c.view);
        c->calls++;
    } while (c->passed && c->repeat);
    return NULL;
}

static void caller_start(caller *c, const product *model, const pthread_attr_t *attributes) {
    const recipe *r = &model->recipe;
    c->model = model;
    c->own = *model;
    c->own.c = operand_create(r->c_type, r->m, r->n, r->c, ON_HEAP);
    assert_int_equal(pthread_create(&c->thread, attributes, call, c), 0);
}

static bool caller_passes(caller *c) {
    c->repeat = false;
    pthread_join(c->thread, NULL);
    operand_free(&c->own.c);
    return c->passed;
}

static void hundreds_at_once(void **state) {
    int count = test_quick() ? 24 : 300, passed = 0;
    product models[] = {product_create(threaded_recipe(*state)),
                        product_create(plain_recipe(*state, 33, 47, 29)),
                        product_create(plain_recipe(*state, 5, 70, 300))};
    fulmen_packed *shared = NULL;
    assert_int_equal(fulmen_pack(&models[2].b.view, &models[2].recipe.options, &shared), 0);
    models[2].recipe.options.packed_b = shared;
    for (int i = 0; i < COUNT(models); i++)
        assert_true(product_passes(&models[i]));

    barrier start;
    barrier_init(&start, count);
    caller *callers = must_allocate((size_t)count * sizeof *callers);
    for (int i = 0; i < count; i++) {
        callers[i].start = &start;
        caller_start(&callers[i], &models[i % COUNT(models)], NULL);
    }
    for (int i = 0; i < count; i++)
        passed += caller_passes(&callers[i]);
    free(callers);
    barrier_destroy(&start);
    fulmen_packed_free(shared);
    for (int i = 0; i < COUNT(models); i++)
        product_free(&models[i]);
    assert_int_equal(passed, count);
}

static void on_a_stack_of_64_kib(void **state) {
    pthread_attr_t small;
    pthread_attr_init(&small);
    /* The C library of aarch64 allows no less than 128 KiB. */
    if (pthread_attr_setstacksize(&small, 65536) != 0)
        assert_int_equal(pthread_attr_setstacksize(&small, 2 * (size_t)65536), 0);
    static ledger no_memory = {.fail_from = 1};
    uint64_t random = kernel_seed(*state, 1);
    for (int i = 0; i < 2 * SHAPE_KINDS; i++) {
        if (i == SHAPE_KINDS) install_ledger(&no_memory);
        recipe r = random_shape(*state, (shape_kind)(i % SHAPE_KINDS), 200000, &random);
        orient(&r, i % ORIENTATIONS);
        randomize_epilogue(&r, &random);
        r.options.threads = 2;
        product p = product_create(r);
        assert_true(product_passes(&p));
        caller c = {0};
        caller_start(&c, &p, &small);
        assert_true(caller_passes(&c));
        product_free(&p);
    }
    assert_int_equal(fulmen_set_allocator(NULL), FULMEN_OK);
    pthread_attr_destroy(&small);
}

static void while_another_thread_releases(void **state) {
    product p = product_create(threaded_recipe(*state));
    assert_true(product_passes(&p));
    caller busy = {.repeat = true};
    caller_start(&busy, &p, NULL);
    for (int i = 0; i < 30; i++) {
        fulmen_release();
        sleep_milliseconds(1);
    }
    assert_true(caller_passes(&busy));
    product_free(&p);
}

static void multiply_in_child(const void *argument) {
    const product *p = argument;
#if defined(EMULATED) || defined(__SANITIZE_THREAD__)
    /* qemu-user 7.2 and TSan can abort when the child of a threaded process starts a thread. */
    limit_thread_starts(0);
#endif
    operand before = matrix_clone(&p->c.view);
    assert_true(product_gives(p, &before.view));
    fulmen_release();
    operand_free(&before);
}

static void on_both_sides_of_a_fork(void **state) {
    product p = product_create(threaded_recipe(*state));
    assert_true(product_passes(&p));
    pid_t child = child_start(multiply_in_child, &p);
    assert_true(product_passes(&p));
    assert_true(child_succeeds(child));

    caller busy = {.repeat = true};
    caller_start(&busy, &p, NULL);
    while (busy.calls == 0)
        sleep_milliseconds(1);
    bool children_passed = true;
    for (int i = 0; i < (test_quick() ? 2 : 8); i++)
        children_passed &= child_succeeds(child_start(multiply_in_child, &p));
    assert_true(caller_passes(&busy));
    assert_true(children_passed);
    product_free(&p);
}

static void flush_to_zero(void) {
#if defined(__x86_64__)
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#elif defined(__aarch64__)
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"(control | 1U << 24));
#else
    skip();
#endif
}

static void round_upward(void) {
    fesetround(FE_UPWARD);
}

/* The mode must change the result, reach the workers, and leave them again. */
static void check_mode(product *p, void (*enter_mode)(void)) {
    assert_true(product_run(p));
    operand usual = matrix_clone(&p->c.view);
    const fm_float_state saved = fm_get_float_state();
    enter_mode();
    p->recipe.options.threads = 1;
    bool passed = product_run(p);
    operand alone = matrix_clone(&p->c.view);
    p->recipe.options.threads = 4;
    for (int i = 0; i < (test_quick() ? 2 : 20); i++)
        passed &= product_gives(p, &alone.view);
    fesetround(FE_TONEAREST);
    fm_set_float_state(saved);

    assert_true(passed);
    assert_memory_not_equal(alone.memory, usual.memory, usual.bytes);
    assert_true(product_gives(p, &usual.view));
    operand_free(&alone);
    operand_free(&usual);
}

static void flushing_to_zero_after_the_pool_started(void **state) {
    product p = product_create(threaded_recipe(*state));
    double root_of_subnormal = p.recipe.c_type == FULMEN_F64 ? 0x1p-520 : 0x1p-70;
    fulmen_matrix last_column = matrix_block(p.a.view, 0, p.recipe.k - 1, p.recipe.m, 1);
    matrix_fill(&p.a.view, 0);
    matrix_fill(&last_column, root_of_subnormal);
    matrix_fill(&p.b.view, root_of_subnormal);
    check_mode(&p, flush_to_zero);
    product_free(&p);
}

static void rounding_upward_after_the_pool_started(void **state) {
    product p = product_create(threaded_recipe(*state));
    check_mode(&p, round_upward);
    product_free(&p);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hundreds_at_once),
        cmocka_unit_test(on_a_stack_of_64_kib),
        cmocka_unit_test(while_another_thread_releases),
        cmocka_unit_test(on_both_sides_of_a_fork),
        cmocka_unit_test(flushing_to_zero_after_the_pool_started),
        cmocka_unit_test(rounding_upward_after_the_pool_started),
    };
    return run_on_each_kernel(tests, COUNT(tests), REGISTERED);
}
