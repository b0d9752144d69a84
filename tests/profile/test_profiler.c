/* The profiler's counts and structure. How long things take is for benchmarks. */
#include "profile/profiler.h"
#include "support/cases.h"
#include "support/hosts.h"

#include <math.h>
#include <string.h>

static fulmen_profiler *new_profiler(int64_t max_events) {
    fulmen_profiler *profiler = NULL;
    assert_int_equal(fulmen_profiler_create(max_events, &profiler), FULMEN_OK);
    return profiler;
}

static fulmen_tally tally(const fulmen_profiler *profiler, fulmen_part part, int thread) {
    fulmen_tally found = {.size = sizeof found};
    assert_int_equal(fulmen_get_tally(profiler, part, thread, &found), FULMEN_OK);
    return found;
}

static fulmen_profile profile_of(const fulmen_profiler *profiler) {
    fulmen_profile found = {.size = sizeof found};
    assert_int_equal(fulmen_get_profile(profiler, &found), FULMEN_OK);
    return found;
}

static const fulmen_part leaves[] = {FULMEN_PART_PLAN, FULMEN_PART_PACK_A, FULMEN_PART_PACK_B,
                                     FULMEN_PART_L2,   FULMEN_PART_COPY_C, FULMEN_PART_WAIT};

static void assert_consistent(const fulmen_profiler *profiler, double flops) {
    for (fulmen_part level = FULMEN_PART_CALL; level <= FULMEN_PART_KERNEL; level++)
        assert_true(tally(profiler, level, FULMEN_ALL_THREADS).flops == flops);
    for (int thread = 0; thread < profile_of(profiler).threads; thread++) {
        double seconds = 0;
        for (int i = 0; i < COUNT(leaves); i++)
            seconds += tally(profiler, leaves[i], thread).seconds;
        /* No time is counted twice, and the levels nest. */
        assert_true(seconds <= tally(profiler, FULMEN_PART_CALL, thread).seconds * (1 + 1e-9));
        for (fulmen_part level = FULMEN_PART_CALL; level < FULMEN_PART_KERNEL; level++)
            assert_true(tally(profiler, level + 1, thread).seconds <=
                        tally(profiler, level, thread).seconds);
    }
}

static void every_path_gives_the_same_bits_and_counts_each_flop_once(void **state) {
    uint64_t random = kernel_seed(*state, 1);
    for (int i = 0; i < SHAPE_KINDS * (test_quick() ? 1 : 4); i++) {
        recipe r = random_shape(*state, (shape_kind)(i % SHAPE_KINDS), 3000000, &random);
        orient(&r, (int)random_between(&random, 0, ORIENTATIONS - 1));
        if (one_in(&random, 4)) randomize_epilogue(&r, &random);
        r.prepack = one_in(&random, 4), r.options.threads = (int)random_between(&random, 1, 4);
        product p = product_create(r);
        assert_true(product_run(&p));
        operand plain = matrix_clone(&p.c.view);
        fulmen_profiler *profiler = p.recipe.options.profiler = new_profiler(0);
        assert_true(product_gives(&p, &plain.view) && product_gives(&p, &plain.view));
        assert_consistent(profiler, 4.0 * (double)(r.m * r.n * r.k));
        assert_int_equal(tally(profiler, FULMEN_PART_CALL, FULMEN_ALL_THREADS).calls, 2);
        assert_non_null(strstr(profile_of(profiler).plan, r.options.kernel));
        fulmen_profiler_free(profiler);
        operand_free(&plain);
        product_free(&p);
    }
}

static void blocks_and_packing_are_counted(void **state) {
    const fulmen_kernel_info *kernel = *state;
    recipe r = plain_recipe(kernel, 12 * kernel->mr, 12 * kernel->nr, 200);
    r.a.gap = r.b.gap = 1; /* so both must be packed */
    r.options.mc = 4 * kernel->mr, r.options.nc = 6 * kernel->nr, r.options.kc = 100;
    fulmen_profiler *profiler = r.options.profiler = new_profiler(0);
    assert_true(recipe_passes(r));
    const double size = (double)type_size(kernel->type);
    if (!strstr(profile_of(profiler).plan, "transposed")) {
        assert_int_equal(tally(profiler, FULMEN_PART_L3, 0).calls, 2 * 2);
        assert_int_equal(tally(profiler, FULMEN_PART_L2, 0).calls, 2 * 2 * 3);
        assert_int_equal(tally(profiler, FULMEN_PART_KERNEL, 0).calls, 2 * 12 * 12);
        /* A baseline kernel packs A for each block of B. The others pack it once, or so few rows
         * twice. */
        const double copies = strstr(profile_of(profiler).plan, "A packed and shared") ? 1 : 2;
        assert_true(tally(profiler, FULMEN_PART_PACK_A, 0).bytes ==
                    copies * (double)(r.m * r.k) * size);
    }
    assert_true(tally(profiler, FULMEN_PART_PACK_B, 0).bytes >=
                (double)(r.k * (r.m < r.n ? r.m : r.n)) * size);
    fulmen_profiler_free(profiler);
}

static void threads_have_their_own_figures_and_events(void **state) {
    int most_tasks = 0;
    recipe r = threaded_recipe(*state);
    r.options.parallel_for = for_on_threads, r.options.parallel_host = &most_tasks;
    fulmen_profiler *profiler = r.options.profiler = new_profiler(100000);
    assert_true(recipe_passes(r));
    const fulmen_profile profile = profile_of(profiler);
    assert_true(profile.threads > 1 && profile.events_lost == 0);
    double seconds[FULMEN_PART_WAIT + 1][4] = {{0}};
    fulmen_event event = {.size = sizeof event};
    for (int64_t i = 0; i < profile.events; i++) {
        assert_int_equal(fulmen_get_event(profiler, i, &event), FULMEN_OK);
        assert_true(event.start >= 0 && event.seconds >= 0 && event.thread < profile.threads);
        seconds[event.part][event.thread] += event.seconds;
    }
    assert_int_equal(fulmen_get_event(profiler, profile.events, &event), FULMEN_INVALID_ARGUMENT);
    double flops = 0;
    for (int thread = 0; thread < profile.threads; thread++) {
        /* A thread that starts late may find all its tasks stolen. */
        assert_true(tally(profiler, FULMEN_PART_L2, thread).flops > 0 ||
                    strstr(profile.plan, "stealing"));
        flops += tally(profiler, FULMEN_PART_L2, thread).flops;
        for (int i = 0; i < COUNT(leaves); i++)
            assert_true(fabs(seconds[leaves[i]][thread] -
                             tally(profiler, leaves[i], thread).seconds) < 1e-9);
    }
    assert_true(flops == 2 * (double)(r.m * r.n * r.k));
    fulmen_profiler_free(profiler);
}

static void a_full_timeline_says_what_it_lost(void **state) {
    recipe r = threaded_recipe(*state);
    fulmen_profiler *profiler = r.options.profiler = new_profiler(3);
    assert_true(recipe_passes(r));
    assert_true(profile_of(profiler).events == 3 && profile_of(profiler).events_lost > 0);
    fulmen_profiler_free(profiler);
}

static fulmen_status nested_status;

static void call_again_then_run(void *host, int count, void (*task)(void *, int), void *job) {
    float one = 1, c = 0;
    nested_status = fulmen_gemm_profiled(1, 1, 1, &one, &one, &c, host);
    for (int i = 0; i < count; i++)
        task(job, i);
}

static void misuse_is_refused(void **state) {
    recipe r = threaded_recipe(*state);
    fulmen_profiler *profiler = r.options.profiler = r.options.parallel_host = new_profiler(0);
    r.options.parallel_for = call_again_then_run;
    assert_true(recipe_passes(r));
    assert_int_equal(nested_status, FULMEN_INVALID_ARGUMENT);
    float a[] = {1, 2}, b[] = {3, 4}, c = 0;
    assert_int_equal(fulmen_gemm_profiled(1, 1, 2, a, b, &c, NULL), FULMEN_INVALID_ARGUMENT);
    assert_int_equal(fulmen_gemm_profiled(1, 1, 2, a, b, &c, profiler), FULMEN_OK);
    assert_true(c == 11);
    fulmen_tally found = {.size = sizeof found};
    assert_int_equal(fulmen_get_tally(profiler, (fulmen_part)99, 0, &found),
                     FULMEN_INVALID_ARGUMENT);
    assert_int_equal(fulmen_get_tally(profiler, FULMEN_PART_L2, -2, &found),
                     FULMEN_INVALID_ARGUMENT);
    fulmen_profiler_free(profiler);
    assert_int_equal(fulmen_profiler_create(-1, &profiler), FULMEN_INVALID_ARGUMENT);
}

/* The figures are made up: one tile in ten was timed, and that one was slow on thread 0. */
static void the_kernels_estimate_stays_within_its_strips(void **state) {
    (void)state;
    fulmen_profiler *profiler = new_profiler(0);
    fm_enlist_threads(profiler, 2);
    for (int thread = 0; thread < 2; thread++) {
        fm_meter *meter = fm_meter_of(profiler, thread);
        meter->parts[FULMEN_PART_L1] = (fm_count){.nanoseconds = 1000, .flops = 640};
        meter->parts[FULMEN_PART_KERNEL] =
            (fm_count){.nanoseconds = thread ? 90 : 150, .flops = 640};
        meter->sampled_flops = 64;
    }
    assert_int_equal(fm_read_count(profiler, FULMEN_PART_KERNEL, 0).nanoseconds, 1000);
    assert_int_equal(fm_read_count(profiler, FULMEN_PART_KERNEL, 1).nanoseconds, 900);
    assert_int_equal(fm_read_count(profiler, FULMEN_PART_KERNEL, FULMEN_ALL_THREADS).nanoseconds,
                     1900);
    fulmen_profiler_free(profiler);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_path_gives_the_same_bits_and_counts_each_flop_once),
        cmocka_unit_test(blocks_and_packing_are_counted),
        cmocka_unit_test(threads_have_their_own_figures_and_events),
        cmocka_unit_test(a_full_timeline_says_what_it_lost),
        cmocka_unit_test(the_kernels_estimate_stays_within_its_strips),
        cmocka_unit_test(misuse_is_refused),
    };
    return run_on_each_kernel(tests, COUNT(tests), REGISTERED);
}
