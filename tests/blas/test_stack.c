/* The bound on the stack that fulmen.h states, for libfulmen_blas. Its symbols take their settings
 * from the environment, which is read once, so each setting runs in a child. */
#include "support/harness.h"
#include "support/hosts.h"
#include "support/process.h"
#include "support/stack.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { ROW_MAJOR = 101, NO_TRANS = 111, UPPER = 121 };

/* The CBLAS symbols of one type; `t` is its letter. */
#define DECLARE(t, real)                                                                           \
    void cblas_##t##gemm_batch_strided(int, int, int, int, int, int, real, const void *, int, int, \
                                       const void *, int, int, real, void *, int, int, int);       \
    void cblas_##t##gemm(int, int, int, int, int, int, real, const void *, int, const void *, int, \
                         real, void *, int);                                                       \
    void cblas_##t##gemv(int, int, int, int, real, const void *, int, const void *, int, real,     \
                         void *, int);                                                             \
    void cblas_##t##syrk(int, int, int, int, int, real, const void *, int, real, void *, int)

DECLARE(s, float);
DECLARE(d, double);

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const void *, const int *, const void *, const int *, const double *, void *,
            const int *);
void dgemv_(const char *, const int *, const int *, const double *, const void *, const int *,
            const void *, const int *, const double *, void *, const int *);
void dsyrk_(const char *, const char *, const int *, const int *, const double *, const void *,
            const int *, const double *, void *, const int *);

enum { LD = 300 };
static double a[LD * LD], b[LD * LD], c[LD * LD];

typedef struct arguments {
    int m, n, k;
    int layout, trans, other; /* `other` is 0 or 1: B's transpose, the triangle, or a longer step */
} arguments;

static bool gemm(const void *argument) {
    const arguments *x = argument;
    const int trans_b = NO_TRANS + x->other, ld = LD;
    const double one = 1;
    cblas_sgemm(x->layout, x->trans, trans_b, x->m, x->n, x->k, 1, a, LD, b, LD, 0, c, LD);
    cblas_dgemm(x->layout, x->trans, trans_b, x->m, x->n, x->k, 2, a, LD, b, LD, 1, c, LD);
    dgemm_("T", "N", &x->m, &x->n, &x->k, &one, a, &ld, b, &ld, &one, c, &ld);
    const int count = x->m < LD / 2 && x->n < LD / 2 ? 2 : 1, stride = LD * LD / 2;
    cblas_sgemm_batch_strided(x->layout, x->trans, trans_b, x->m, x->n, x->k, 1, a, LD, 0, b, LD, 0,
                              0, c, LD, stride, count);
    cblas_dgemm_batch_strided(x->layout, x->trans, trans_b, x->m, x->n, x->k, 1, a, LD, 0, b, LD, 0,
                              0, c, LD, stride, count);
    return true;
}

static bool gemv(const void *argument) {
    const arguments *x = argument;
    const int step = 1 + x->other, ld = LD;
    const double one = 1;
    cblas_sgemv(x->layout, x->trans, x->m, x->k, 1, a, LD, b, step, 0, c, step);
    cblas_dgemv(x->layout, x->trans, x->m, x->k, 2, a, LD, b, -step, 1, c, step);
    dgemv_("T", &x->n, &x->k, &one, a, &ld, b, &step, &one, c, &step);
    return true;
}

static bool syrk(const void *argument) {
    const arguments *x = argument;
    const int ld = LD;
    const double one = 1;
    cblas_ssyrk(x->layout, UPPER + x->other, x->trans, x->n, x->k, 1, a, LD, 0, c, LD);
    cblas_dsyrk(x->layout, UPPER + x->other, x->trans, x->n, x->k, 2, a, LD, 1, c, LD);
    dsyrk_("L", "T", &x->m, &x->k, &one, a, &ld, &one, c, &ld);
    return true;
}

static bool refusal(const void *unused) {
    (void)unused;
    cblas_sgemm(ROW_MAJOR, NO_TRANS, NO_TRANS, -1, 1, 1, 1, a, LD, b, LD, 0, c, LD);
    return true;
}

typedef struct setting {
    const char *kernel, *guard;
    bool lacks_memory;
} setting;

static void check_setting(const void *argument) {
    static const int shapes[][3] = {{3, 4, 5},   {1, LD, LD},  {LD, 1, LD},    {6, 20, LD},
                                    {LD, LD, 2}, {40, 50, 60}, {100, 130, 270}};
    const setting *s = argument;
    assert_int_equal(setenv("FULMEN_KERNEL", s->kernel, 1), 0);
    assert_int_equal(setenv("FULMEN_GUARD", s->guard, 1), 0);
    static ledger books = {.fail_from = 1};
    if (s->lacks_memory) install_ledger(&books);
    int failures = 0;
    for (int i = 0; i < 8 * COUNT(shapes); i += test_quick() ? 11 : 1) {
        const int *size = shapes[i / 8];
        const arguments x = {size[0],  size[1], size[2], ROW_MAJOR + i % 2, NO_TRANS + i / 2 % 2,
                             i / 4 % 2};
        const int failed = !fits_the_stack("gemm", gemm, &x) + !fits_the_stack("gemv", gemv, &x) +
                           !fits_the_stack("syrk", syrk, &x);
        if (failed) print_error("with %dx%dx%d, variant %d\n", x.m, x.n, x.k, i % 8);
        failures += failed;
    }
    assert_int_equal(failures, 0);
    capture_stderr();
    const bool fits = fits_the_stack("a refusal", refusal, NULL);
    const char *printed = captured_stderr();
    if (!fits) fail_msg("%s", printed);
}

enum { MOST_KERNELS = 64 };

/* Even this reads the environment, so a child does it, into memory that its parent shares. */
static void list_kernels(const void *shared) {
    fulmen_kernel_info *kernels = (fulmen_kernel_info *)shared;
    assert_true(fulmen_kernel_count() <= MOST_KERNELS);
    for (int i = 0; i < fulmen_kernel_count(); i++) {
        kernels[i].size = sizeof kernels[i];
        assert_int_equal(fulmen_get_kernel(i, &kernels[i]), FULMEN_OK);
    }
}

static void every_routine_on_every_kernel(void **state) {
    (void)state;
    need_plain_frames();
    const size_t bytes = MOST_KERNELS * sizeof(fulmen_kernel_info);
    fulmen_kernel_info *kernels =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(kernels != MAP_FAILED && child_succeeds(child_start(list_kernels, kernels)));
    int failures = 0;
    for (const fulmen_kernel_info *k = kernels; k < kernels + fulmen_kernel_count(); k++) {
        const setting settings[] = {
            {k->name, "off", false}, {k->name, "off", true}, {k->name, "fast", false}};
        for (int i = 0; k->supported && i < COUNT(settings); i++) {
            if (child_succeeds(child_start(check_setting, &settings[i]))) continue;
            print_error("with kernel %s, setting %d\n", k->name, i);
            failures++;
        }
    }
    munmap(kernels, bytes);
    assert_int_equal(failures, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_routine_on_every_kernel)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
