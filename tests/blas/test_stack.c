/* The bound on the stack that fulmen.h states, for libfulmen_blas. Its symbols take their settings
 * from the environment, which is read once, so each setting runs in a child. */
#include "support/blas_calls.h"
#include "support/harness.h"
#include "support/hosts.h"
#include "support/process.h"
#include "support/stack.h"

#include <fulmen/cblas.h>

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

void dgesv_(const int *n, const int *rhs, double *a, const int *lda, int *pivots, double *b,
            const int *ldb, int *info);
void zposv_(const char *uplo, const int *n, const int *rhs, void *a, const int *lda, void *b,
            const int *ldb, int *info);

enum { LD = 300 };
static double a[2 * LD * LD], b[LD * LD], c[LD * LD];

typedef struct placed_call {
    blas_call call;
    void *function;
    char *memory;
} placed_call;

static bool run_call(const void *argument) {
    const placed_call *p = argument;
    blas_call_run(&p->call, p->function, p->memory);
    return true;
}

static bool batches(const void *unused) {
    (void)unused;
    for (int side = 3; side < LD / 2; side *= 6)
        cblas_dgemm_batch_strided(CblasRowMajor, CblasTrans, CblasNoTrans, side, side, side, 1, a,
                                  LD, 0, b, LD, 0, 0, c, LD, LD * LD / 2, 2);
    return true;
}

static bool factorizations(const void *unused) {
    (void)unused;
    static int pivots[LD];
    const int ld = LD, rhs = 5;
    int lu = 0, cholesky = 0;
    for (int i = 0; i < 2 * LD * LD; i++)
        a[i] = i % (2 * LD + 2) == 0;
    zposv_("U", &ld, &rhs, a, &ld, c, &ld, &cholesky);
    for (int i = 0; i < LD * LD; i++)
        a[i] = i % (LD + 1) == 0;
    dgesv_(&ld, &rhs, a, &ld, pivots, c, &ld, &lu);
    return !lu && !cholesky;
}

static bool refusal(const void *unused) {
    (void)unused;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, -1, 1, 1, 1, a, LD, b, LD, 0, c, LD);
    return true;
}

typedef struct setting {
    const char *guard;
    bool lacks_memory;
} setting;

static void check_setting(const void *argument) {
    const setting *s = argument;
    assert_int_equal(setenv("FULMEN_GUARD", s->guard, 1), 0);
    static ledger books = {.fail_from = 1};
    if (s->lacks_memory) install_ledger(&books);
    uint64_t random = 1;
    int failures = 0;
    for (const blas_routine *r = blas_routines; r < blas_routines + blas_routine_count; r++) {
        for (int i = 0; i < (test_quick() ? 1 : 12); i++) {
            const char letter = r->letters[i % strlen(r->letters)];
            if (!is_type_under_test(letter)) continue;
            placed_call p = {.call = blas_call_create(r, letter, i < 4 ? 100 : LD, &random)};
            p.function = dlsym(RTLD_DEFAULT, p.call.symbol);
            p.memory = must_allocate(BLAS_ARRAYS * p.call.bytes);
            failures += !fits_the_stack(p.call.description, run_call, &p);
            free(p.memory);
            blas_call_free(&p.call);
        }
    }
    failures += !fits_the_stack("batches", batches, NULL);
    failures += !fits_the_stack("factorizations", factorizations, NULL);
    assert_int_equal(failures, 0);
    capture_stderr();
    const bool fits = fits_the_stack("a refusal", refusal, NULL);
    const char *printed = captured_stderr();
    if (!fits) fail_msg("%s", printed);
}

static void every_routine_on_every_kernel(void **state) {
    (void)state;
    need_plain_frames();
    static const setting settings[] = {{"off", false}, {"off", true}, {"fast", false}};
    for (int i = 0; i < COUNT(settings); i++)
        assert_int_equal(count_failures_on_each_kernel(check_setting, &settings[i]), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_routine_on_every_kernel)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
