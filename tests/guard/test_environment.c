/* FULMEN_GUARD on the routes of a program that cannot be rebuilt. The library reads its environment
 * once, so each case runs in a child, and the parent never calls it. */
#include "api/blas.h"
#include "support/harness.h"
#include "support/process.h"

#include <math.h>
#include <stdlib.h>

typedef struct setting {
    const char *guard, *tolerance;
    float input;
    const char *complaint; /* NULL if the product must pass */
} setting;

static void check_setting(const void *argument) {
    const setting *s = argument;
    assert_int_equal(setenv("FULMEN_GUARD", s->guard, 1), 0);
    assert_int_equal(setenv("FULMEN_GUARD_TOLERANCE", s->tolerance, 1), 0);
    float a[9] = {1, 2, 3, 4, 5, s->input, 7, 8, 9}, b[9], c[9];
    for (int i = 0; i < COUNT(b); i++)
        b[i] = 1 / (float)(i + 3);
    const fulmen_status expected = s->complaint ? FULMEN_WRONG_RESULT : FULMEN_OK;
    const fm_product p = {3,
                          3,
                          3,
                          {(char *)a, 12, 4, FULMEN_F32, 0},
                          {(char *)b, 12, 4, FULMEN_F32, 0},
                          {(char *)c, 12, 4, FULMEN_F32, 0},
                          1,
                          0};

    capture_stderr();
    const fulmen_status first = fulmen_gemm(3, 3, 3, a, b, c),
                        second = fulmen_gemm(3, 3, 3, a, b, c);
    assert_string_equal(captured_stderr(), "");
    assert_true(first == expected && second == expected);

    capture_stderr();
    fulmen_private_gemm(&p);
    const char *printed = captured_stderr();
    assert_true(s->complaint ? strstr(printed, s->complaint) != NULL : !*printed);

    const fulmen_matrix x = fulmen_dense(a, FULMEN_F32, 3, 3),
                        y = fulmen_dense(c, FULMEN_F32, 3, 3);
    const fulmen_options off = {.size = sizeof off, .guard = FULMEN_GUARD_OFF};
    assert_int_equal(fulmen_matmul(1, &x, &x, 0, &y, &off), FULMEN_OK);
}

static void the_variables_reach_every_entry(void **state) {
    (void)state;
    static const setting settings[] = {
        {"", "", NAN, NULL},
        {"off", "", NAN, NULL},
        {"fast", "", 6, NULL},
        {"fast", "", NAN, "fulmen: guard: C at row 1, column 0 is nan"},
        {"full", "", INFINITY, "came in with A, at row 1, column 2\n"},
        {"full", "1e-13", 6, "tolerance 1e-13\n"},
    };
    for (int i = 0; i < COUNT(settings); i++)
        if (!child_succeeds(child_start(check_setting, &settings[i]))) fail_msg("setting %d", i);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_variables_reach_every_entry)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
