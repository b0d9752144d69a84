/* Which kernel a problem gets. A wrong choice gives the right result slowly, so no other test would
 * notice one. */
#include "support/harness.h"

#include "gpu/kernels/schedule.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static fm_gpu_schedule schedule;

static fm_gpu_view view(char letter, int64_t rows, int64_t cols) {
    return letter == 'n' ? (fm_gpu_view){256, cols, 1, 0} : (fm_gpu_view){256, 1, rows, 0};
}

static fm_gpu_problem problem(fulmen_type type, const char *abc, int64_t m, int64_t n, int64_t k) {
    return (fm_gpu_problem){
        type, m, n, k, view(abc[0], m, k), view(abc[1], k, n), view(abc[2], m, n), .alpha = 1};
}

/* On a GPU with the multiprocessors and the memory of an A100. */
static fulmen_status plan(const char *target, const fm_gpu_problem *x, bool has_workspace) {
    const fm_gpu_machine machine = {fm_ptx_find_target(target), 108, 10};
    const fm_gpu_problem arranged = fm_gpu_arrange(x);
    fm_gpu_choice choice;
    const fulmen_status status = fm_gpu_choose(&machine, &arranged, has_workspace, &choice);
    if (status == FULMEN_OK) fm_gpu_make_schedule(&machine, &arranged, &choice, 1 << 20, &schedule);
    return status;
}

/* The names of its launches, in order. */
static const char *launches_on(const char *target, fm_gpu_problem x, bool has_workspace) {
    static char names[200];
    assert_int_equal(plan(target, &x, has_workspace), FULMEN_OK);
    for (int i = 0, used = 0; i < schedule.count; i++)
        used += snprintf(names + used, sizeof names - (size_t)used, "%s%s", i ? " " : "",
                         schedule.launches[i].kernel->name);
    return names;
}

#define expect(x, names) assert_string_equal(launches_on("sm_80", x, true), names)

static void expect_refusal(const char *target, fm_gpu_problem x, const char *cause) {
    assert_int_equal(plan(target, &x, true), FULMEN_UNSUPPORTED);
    assert_true(mentions(fulmen_last_error(), cause));
}

static void the_kernel_follows_the_strides(void **state) {
    (void)state;
    expect(problem(FULMEN_F32, "nnn", 8000, 8000, 512), "gemm_f32_nn");
    expect(problem(FULMEN_F16, "ntn", 8000, 8000, 512), "gemm_f16_nt");
    expect(problem(FULMEN_BF16, "tnn", 8000, 8000, 512), "gemm_bf16_tn");
    expect(problem(FULMEN_F32, "ttn", 8000, 8000, 512), "gemm_f32_tt");
    expect(problem(FULMEN_F32, "ttt", 8000, 4000, 512), "gemm_f32_nn");
    assert_true(schedule.launches[0].arguments.m == 4000 &&
                schedule.launches[0].arguments.c.col == 1);
}

static void few_rows_or_columns_get_their_own(void **state) {
    (void)state;
    assert_non_null(strstr(launches_on("sm_80", problem(FULMEN_F32, "nnn", 2, 16384, 4096), true),
                           "nn_few_rows"));
    assert_non_null(strstr(launches_on("sm_80", problem(FULMEN_F32, "nnn", 16384, 1, 4096), true),
                           "nt_few_rows"));
    assert_non_null(strstr(launches_on("sm_80", problem(FULMEN_F16, "ntn", 8, 16384, 4096), true),
                           "f16_nt_thin"));
    assert_non_null(strstr(launches_on("sm_80", problem(FULMEN_Q4_K, "ntn", 8, 16384, 4096), true),
                           "q4_k_few_rows"));
    expect(problem(FULMEN_Q6_K, "ntn", 2048, 16384, 4096), "gemm_q6_k");
    launches_on("sm_80", problem(FULMEN_F16, "nnn", 1, 64, 67), false);
    assert_int_equal(schedule.launches[0].arguments.a.row, 0); /* 67 would rule out vector loads */
}

static void k_is_split_where_tiles_are_too_few(void **state) {
    (void)state;
    assert_non_null(strstr(launches_on("sm_80", problem(FULMEN_F32, "nnn", 256, 256, 65536), true),
                           " finish_f32"));
    const fm_gpu_launch *first = &schedule.launches[0];
    assert_true(first->grid[0] * first->grid[2] >= 100);
    assert_int_equal(schedule.launches[1].arguments.k, first->grid[2]);
    assert_int_equal(schedule.workspace_bytes, first->grid[2] * 256 * 256 * 4);
}

static void unaligned_halves_are_copied_but_ragged_ones_are_not(void **state) {
    (void)state;
    fm_gpu_problem x = problem(FULMEN_F16, "nnn", 4097, 4095, 4099);
    expect(x, "realign_b16 realign_b16 gemm_f16_nn");
    assert_string_equal(launches_on("sm_80", x, false), "gemm_f16_nn");
    assert_int_equal(schedule.workspace_bytes, 0);
    x.a.row = x.b.row = 4104;
    expect(x, "gemm_f16_nn");
}

static void an_alpha_of_zero_reads_neither_operand(void **state) {
    (void)state;
    fm_gpu_problem x = problem(FULMEN_F16, "nnn", 640, 641, 63);
    x.alpha = 0;
    assert_int_equal(plan("sm_80", &x, true), FULMEN_OK);
    assert_true(schedule.count == 1 && schedule.launches[0].arguments.k == 0);
}

static void limits_are_named(void **state) {
    (void)state;
    expect_refusal("sm_70", problem(FULMEN_F16, "nnn", 64, 64, 64), "sm_75");
    expect_refusal("sm_75", problem(FULMEN_BF16, "nnn", 64, 64, 64), "sm_80");
    expect_refusal("sm_80", problem(FULMEN_F32, "nnn", 1, 1, INT64_C(1) << 31), "2147483647");
    expect_refusal("sm_80", problem(FULMEN_F32, "nnn", 1 << 24, 1 << 23, 1), "tiles");
}

static void a_gpu_gets_the_newest_plain_target_that_it_runs(void **state) {
    (void)state;
    assert_null(fm_ptx_newest_target(61));
    assert_string_equal(fm_ptx_newest_target(70)->name, "sm_70");
    assert_string_equal(fm_ptx_newest_target(88)->name, "sm_87");
    assert_string_equal(fm_ptx_newest_target(90)->name, "sm_90");
    assert_string_equal(fm_ptx_newest_target(150)->name, "sm_121");
}

static void the_back_end_gets_the_lowest_version(void **state) {
    (void)state;
    const fm_ptx_target *target = fm_ptx_find_target("sm_80");
    for (const fm_gpu_kernel *kernel = fm_gpu_kernels;
         kernel < fm_gpu_kernels + fm_gpu_kernel_count; kernel++) {
        if (!fm_gpu_has_kernel(target, kernel)) continue;
        const bool widens_bf16 = strstr(kernel->name, "bf16") && strstr(kernel->name, "few_rows");
        char *text = NULL;
        assert_int_equal(fm_gpu_generate(target, kernel, &text), FULMEN_OK);
        assert_memory_equal(text, widens_bf16 ? ".version 7.1" : ".version 7.0", 12);
        free(text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kernel_follows_the_strides),
        cmocka_unit_test(few_rows_or_columns_get_their_own),
        cmocka_unit_test(k_is_split_where_tiles_are_too_few),
        cmocka_unit_test(unaligned_halves_are_copied_but_ragged_ones_are_not),
        cmocka_unit_test(an_alpha_of_zero_reads_neither_operand),
        cmocka_unit_test(limits_are_named),
        cmocka_unit_test(a_gpu_gets_the_newest_plain_target_that_it_runs),
        cmocka_unit_test(the_back_end_gets_the_lowest_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
