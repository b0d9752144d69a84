/* The library reads its environment once, so each case runs in a child, and the parent never
 * calls it. */
#include "os/topology.h"
#include "support/cases.h"
#include "support/process.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct setting {
    const char *fulmen_threads, *omp_threads, *kernel;
    int threads;           /* expected; 0 for one on each core that the process has */
    const char *source;    /* expected, where a variable decides */
    const char *complaint; /* the variable that stderr must name, once */
} setting;

static void set_variable(const char *name, const char *value) {
    assert_int_equal(value ? setenv(name, value, 1) : unsetenv(name), 0);
}

/* Returns the cores that the process is left with. */
static int enter(const setting *s) {
    set_variable("FULMEN_NUM_THREADS", s->fulmen_threads);
    set_variable("OMP_NUM_THREADS", s->omp_threads);
    set_variable("FULMEN_KERNEL", s->kernel);
    if (bind_process_to_one_cpu()) return 1;
    fm_cpu_set online;
    fm_set_first_cpus(&online, sysconf(_SC_NPROCESSORS_ONLN));
    return fm_count_cores("", &online);
}

static fulmen_cpu_info cpu_info(void) {
    fulmen_cpu_info cpu = {.size = sizeof cpu};
    assert_int_equal(fulmen_get_cpu(&cpu), FULMEN_OK);
    return cpu;
}

static bool multiplies_on(int threads) {
    recipe r = threaded_recipe(&(fulmen_kernel_info){.type = FULMEN_F32});
    r.options.threads = threads;
    return recipe_passes(r);
}

static void check_setting(const void *argument) {
    const setting *s = argument;
    const int cores = enter(s), threads = s->threads ? s->threads : cores;
    capture_stderr();
    bool passed = multiplies_on(0);
    passed &= multiplies_on(0);
    fulmen_cpu_info cpu = cpu_info();
    const char *text = captured_stderr();

    assert_true(passed);
    assert_int_equal(cpu.threads, threads);
    assert_in_range(threads_started(), threads > 1, threads - 1);
    if (s->source) assert_string_equal(cpu.threads_source, s->source);
    if (s->complaint) {
        assert_true(mentions(text, s->complaint));
        assert_ptr_equal(strchr(text, '\n'), text + strlen(text) - 1);
        assert_null(strchr(text, '\033'));
    } else {
        assert_string_equal(text, "");
    }
}

static void check_settings(const setting *settings, int count) {
    for (int i = 0; i < count; i++)
        if (!child_succeeds(child_start(check_setting, &settings[i]))) fail_msg("setting %d", i);
}

static void fulmen_then_omp_then_affinity(void **state) {
    (void)state;
    const setting settings[] = {
        {0},
        {.omp_threads = "3", .threads = 3, .source = "OMP_NUM_THREADS"},
        {.omp_threads = "4,2", .threads = 4, .source = "OMP_NUM_THREADS"},
        {.fulmen_threads = "2", .omp_threads = "5", .threads = 2, .source = "FULMEN_NUM_THREADS"},
        {.fulmen_threads = "1", .omp_threads = "5", .threads = 1, .source = "FULMEN_NUM_THREADS"},
        {.fulmen_threads = "256", .threads = 256, .source = "FULMEN_NUM_THREADS"},
        {.omp_threads = "many"},
    };
    check_settings(settings, COUNT(settings));
}

static void a_bad_value_is_reported_once_and_ignored(void **state) {
    (void)state;
    const char *const values[] = {"two", "-1", "2x", "2.5", "99999999999999999999", "\033[2J"};
    for (int i = 0; i < COUNT(values); i++) {
        const setting settings[] = {
            {values[i], "3", NULL, 3, "OMP_NUM_THREADS", "FULMEN_NUM_THREADS"},
            {.kernel = values[i], .complaint = "FULMEN_KERNEL"},
        };
        check_settings(settings, COUNT(settings));
    }
}

static void check_call_wins(const void *argument) {
    const setting *s = argument;
    enter(s);
    assert_true(multiplies_on(s->threads));
    assert_in_range(threads_started(), s->threads > 1, s->threads - 1);
}

static void the_call_beats_the_environment(void **state) {
    (void)state;
    const setting fewer = {.fulmen_threads = "4", .threads = 1};
    const setting more = {.fulmen_threads = "1", .threads = 2};
    assert_true(child_succeeds(child_start(check_call_wins, &fewer)));
    assert_true(child_succeeds(child_start(check_call_wins, &more)));
}

static void check_read_once(const void *argument) {
    enter(argument);
    assert_true(multiplies_on(0));
    set_variable("FULMEN_NUM_THREADS", "7");
    fulmen_release();
    assert_int_equal(cpu_info().threads, 3);
}

static void later_changes_are_ignored(void **state) {
    (void)state;
    assert_true(child_succeeds(child_start(check_read_once, &(setting){.fulmen_threads = "3"})));
}

static void check_set_threads(const void *argument) {
    enter(argument);
    assert_int_equal(fulmen_set_threads(1), FULMEN_OK);
    assert_string_equal(cpu_info().threads_source, "fulmen_set_threads");
    assert_true(multiplies_on(0));
    assert_int_equal(threads_started(), 0);
    assert_int_equal(fulmen_set_threads(2), FULMEN_OK);
    assert_true(multiplies_on(0));
    assert_int_equal(threads_started(), 1);
    assert_int_equal(fulmen_set_threads(0), FULMEN_OK);
    assert_int_equal(cpu_info().threads, 3);
    assert_string_equal(cpu_info().threads_source, "OMP_NUM_THREADS");
}

static void set_threads_beats_the_environment_until_it_is_undone(void **state) {
    (void)state;
    assert_true(child_succeeds(child_start(check_set_threads, &(setting){.omp_threads = "3"})));
}

/* Filled by one child for the parent, which shares the library's constant strings with it. */
static struct kernel_list {
    int count;
    fulmen_kernel_info kernels[64];
} * listed;

static void list_kernels(const void *unused) {
    (void)unused;
    enter(&(setting){0});
    listed->count = fulmen_kernel_count();
    assert_in_range(listed->count, 1, COUNT(listed->kernels));
    for (int i = 0; i < listed->count; i++) {
        listed->kernels[i].size = sizeof listed->kernels[i];
        assert_int_equal(fulmen_get_kernel(i, &listed->kernels[i]), FULMEN_OK);
    }
}

static void check_default_kernel(const void *argument) {
    const fulmen_kernel_info *chosen = argument;
    enter(&(setting){.kernel = chosen->name});
    assert_string_equal(default_kernel(chosen->type).name, chosen->name);
    for (int i = 0; i < listed->count; i++) {
        const fulmen_kernel_info *other = &listed->kernels[i];
        if (other->is_default && other->type != chosen->type)
            assert_string_equal(default_kernel(other->type).name, other->name);
    }
    product p = product_create(plain_recipe(chosen, 20, 20, 700));
    assert_true(product_passes(&p));
    operand by_name = matrix_clone(&p.c.view);
    p.recipe.options.kernel = NULL;
    assert_true(product_gives(&p, &by_name.view));
}

static void fulmen_kernel_sets_the_default_of_its_type(void **state) {
    (void)state;
    listed = mmap(NULL, sizeof *listed, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(listed != MAP_FAILED);
    assert_true(child_succeeds(child_start(list_kernels, NULL)));
    for (int i = 0; i < listed->count; i++) {
        const fulmen_kernel_info *kernel = &listed->kernels[i];
        const setting refused = {.kernel = kernel->name, .complaint = "FULMEN_KERNEL"};
        if (kernel->supported)
            assert_true(child_succeeds(child_start(check_default_kernel, kernel)));
        else
            check_settings(&refused, 1);
    }
    munmap(listed, sizeof *listed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fulmen_then_omp_then_affinity),
        cmocka_unit_test(a_bad_value_is_reported_once_and_ignored),
        cmocka_unit_test(the_call_beats_the_environment),
        cmocka_unit_test(later_changes_are_ignored),
        cmocka_unit_test(set_threads_beats_the_environment_until_it_is_undone),
        cmocka_unit_test(fulmen_kernel_sets_the_default_of_its_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
