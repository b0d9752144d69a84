/* Random calls of each routine, large enough for blocks and threads. They must agree with Netlib's
 * BLAS in all three arrays, keep their bits on any threads and at any alignment, and raise no flag
 * that a plain loop would not. */
#include "support/blas_calls.h"
#include "support/float_flags.h"
#include "support/harness.h"
#include "support/hosts.h"
#include "support/symbols.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static double real_at(const blas_call *call, const char *memory, size_t i) {
    return call->is_double ? ((const double *)memory)[i] : ((const float *)memory)[i];
}

static void compare(const blas_call *call, const char *got, const char *want) {
    const double tolerance = 8 * call->terms * (call->is_double ? DBL_EPSILON : FLT_EPSILON);
    const size_t reals = call->bytes / (call->is_double ? sizeof(double) : sizeof(float));
    for (size_t i = 0; i < BLAS_ARRAYS * reals; i++) {
        const double x = real_at(call, got, i), y = real_at(call, want, i);
        if (!(fabs(x - y) <= tolerance * (1 + fabs(y))))
            fail_msg("%s: real %zu of array %zu is %g, not %g", call->description, i % reals,
                     i / reals, x, y);
    }
}

static void check_call(const blas_call *call) {
    enum { SHIFT = 24 };
    const size_t bytes = BLAS_ARRAYS * call->bytes;
    char *want = must_allocate(bytes), *got = must_allocate(bytes + SHIFT);
    void *ours = find_our_routine(call->symbol);
    void *theirs = find_routine_in(NETLIB_BLAS, call->symbol);
    assert_true(ours && theirs && ours != theirs);
    blas_call_run(call, theirs, want);
    assert_int_equal(fulmen_set_threads(1), FULMEN_OK);
    feclearexcept(FE_ALL_EXCEPT);
    blas_call_run(call, ours, got);
    if (fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW))
        fail_msg("%s raised a flag", call->description);
    compare(call, got, want);
    memcpy(want, got, bytes);
    assert_int_equal(fulmen_set_threads(3), FULMEN_OK);
    blas_call_run(call, ours, got + SHIFT);
    if (memcmp(want, got + SHIFT, bytes) != 0) fail_msg("%s changed its bits", call->description);
    free(want);
    free(got);
}

static void check_routines(const void *lacks_memory) {
    static ledger books = {.fail_from = 1};
    if (lacks_memory) install_ledger(&books);
    uint64_t random = lacks_memory ? 1 : 2;
    const int rounds = test_quick() || lacks_memory ? 1 : 10;
    for (const blas_routine *r = blas_routines; r < blas_routines + blas_routine_count; r++) {
        const bool is_level_3 = strchr(r->pattern, 'k') || strchr(r->pattern, 's');
        const int largest = lacks_memory   ? 60
                            : test_quick() ? (is_level_3 ? 70 : 260)
                                           : (is_level_3 ? 300 : 450);
        for (const char *letter = r->letters; *letter; letter++) {
            for (int i = 0; is_type_under_test(*letter) && i < rounds * (1 + is_level_3); i++) {
                blas_call call = blas_call_create(r, *letter, largest, &random);
                check_call(&call);
                blas_call_free(&call);
            }
        }
    }
}

static void need_netlib(void) {
    if (*NETLIB_BLAS) return;
    const char *ci = getenv("CI");
    print_message("needs Netlib's BLAS; see tools/setup/blas.sh\n");
    if (ci && strcmp(ci, "true") == 0) fail();
    skip();
}

static void they_match_netlib_on_every_kernel(void **state) {
    (void)state;
    need_netlib();
    assert_int_equal(count_failures_on_each_kernel(check_routines, NULL), 0);
}

static void they_match_without_memory(void **state) {
    need_netlib();
    assert_int_equal(count_failures_on_each_kernel(check_routines, state), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(they_match_netlib_on_every_kernel),
                                       cmocka_unit_test(they_match_without_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
