/* What the library offers beyond the standard, each held to the gemm that Netlib's BLAS vouches
 * for. The operands are small integers, so all results are exact. */
#include "support/harness.h"
#include "support/process.h"
#include "support/random.h"

#include <fulmen/cblas.h>

#include <string.h>

enum { SIDE = 75, REALS = 2 * SIDE * SIDE };
static float a[REALS], b[REALS], old[REALS], got[REALS], want[REALS];
static const float alpha[] = {2, -1}, beta[] = {-1, 3};

static void reset(void) {
    memcpy(got, old, sizeof old), memcpy(want, old, sizeof old);
}

static int fill(void **state) {
    (void)state;
    uint64_t random = 1;
    for (int i = 0; i < 3 * REALS; i++)
        (i < REALS       ? a
         : i < 2 * REALS ? b
                         : old)[i % REALS] = (float)random_between(&random, -3, 3);
    return 0;
}

static void assert_same_values(void) {
    for (int i = 0; i < REALS; i++)
        if (got[i] != want[i]) fail_msg("real %d is %g, not %g", i, got[i], want[i]);
}

static void gemmt_writes_one_triangle_of_gemm(void **state) {
    (void)state;
    for (int i = 0; i < 2 * 2 * 2 * 4 * 4; i++) {
        const int parts = 1 + i % 2, layout = CblasRowMajor + i / 2 % 2,
                  uplo = CblasUpper + i / 4 % 2;
        const int trans_a = CblasNoTrans + i / 8 % 4, trans_b = CblasNoTrans + i / 32;
        const int n = i % 3 ? SIDE : 7, k = 1 + i % 70;
        reset();
        if (parts == 1) {
            cblas_sgemm(layout, trans_a, trans_b, n, n, k, 2, a, SIDE, b, SIDE, -1, want, SIDE);
            cblas_sgemmt(layout, uplo, trans_a, trans_b, n, k, 2, a, SIDE, b, SIDE, -1, got, SIDE);
        } else {
            cblas_cgemm(layout, trans_a, trans_b, n, n, k, alpha, a, SIDE, b, SIDE, beta, want,
                        SIDE);
            cblas_cgemmt(layout, uplo, trans_a, trans_b, n, k, alpha, a, SIDE, b, SIDE, beta, got,
                         SIDE);
        }
        const bool keeps_later = (uplo == CblasLower) == (layout == CblasRowMajor);
        for (int at = 0; at < REALS; at++) {
            const int line = at / parts / SIDE, place = at / parts % SIDE;
            if (keeps_later ? place > line : place < line) want[at] = old[at];
        }
        assert_same_values();
    }
}

static void a_conjugate_needs_no_transpose(void **state) {
    (void)state;
    static float conjugate[REALS];
    for (int i = 0; i < REALS; i++)
        conjugate[i] = i % 2 ? -a[i] : a[i];
    for (int i = 0; i < 2; i++) {
        const int trans = i ? CblasConjNoTrans : CblasNoTrans;
        const float *x = i ? a : conjugate;
        float *c = i ? got : want;
        if (!i) reset();
        cblas_cgemm(CblasRowMajor, trans, trans, 9, 8, 7, alpha, x, SIDE, x, SIDE, beta, c, SIDE);
        cblas_cgemv(CblasColMajor, trans, 9, 8, alpha, x, SIDE, b, 1, beta, c, 1);
        cblas_ctrmv(CblasRowMajor, CblasUpper, trans, CblasNonUnit, 9, x, SIDE, c, 1);
        cblas_ctrmm(CblasColMajor, CblasRight, CblasLower, trans, CblasUnit, 9, 8, alpha, x, SIDE,
                    c, SIDE);
    }
    assert_same_values();
}

/* The first group lies at even steps, and the second, which is shared among threads, does not. */
static void groups_are_their_products_in_turn(void **state) {
    (void)state;
    enum { EVEN = 5, ALL = 30, ROOM = REALS / ALL & -2 };
    const CBLAS_TRANSPOSE trans_a[] = {CblasNoTrans, CblasTrans, CblasConjTrans};
    const CBLAS_TRANSPOSE trans_b[] = {CblasTrans, CblasTrans, CblasNoTrans};
    const int m[] = {3, 1, 13}, n[] = {5, 1, 12}, k[] = {4, 1, 60}, ld[] = {5, 1, 60},
              ldc[] = {6, 1, 13};
    int sizes[] = {EVEN, 0, ALL - EVEN};
    const float alphas[] = {2, 1, 0, 0, -1, 0}, betas[] = {0, 0, 0, 0, 1, 2};
    const void *as[ALL], *bs[ALL];
    void *cs[ALL];
    for (int is_complex = 0; is_complex < 2; is_complex++) {
        reset();
        for (ptrdiff_t i = 0; i < ALL; i++) {
            const ptrdiff_t g = i < EVEN ? 0 : 2, at = (i < EVEN ? i : ALL + EVEN - 1 - i) * ROOM;
            as[i] = a + 2 * (g ? i * i : i), bs[i] = b, cs[i] = got + at;
            if (is_complex)
                cblas_cgemm(CblasColMajor, trans_a[g], trans_b[g], m[g], n[g], k[g], alphas + 2 * g,
                            as[i], ld[g], b, ld[g], betas + 2 * g, want + at, ldc[g]);
            else
                cblas_sgemm(CblasColMajor, trans_a[g], trans_b[g], m[g], n[g], k[g], alphas[g] + 1,
                            as[i], ld[g], b, ld[g], betas[g], want + at, ldc[g]);
        }
        if (is_complex)
            cblas_cgemm_batch(CblasColMajor, trans_a, trans_b, m, n, k, alphas, as, ld, bs, ld,
                              betas, cs, ldc, 3, sizes);
        else
            cblas_sgemm_batch(CblasColMajor, trans_a, trans_b, m, n, k, (float[]){3, 2, 1},
                              (const float **)as, ld, (const float **)bs, ld, betas, (float **)cs,
                              ldc, 3, sizes);
        assert_same_values();
    }
    sizes[2] = -1;
    capture_stderr();
    cblas_cgemm_batch(CblasColMajor, trans_a, trans_b, m, n, k, betas, as, ld, bs, ld, alphas, cs,
                      ldc, 3, sizes);
    assert_true(mentions(captured_stderr(), "group_size"));
    assert_same_values();
}

static void sixteen_bit_inputs_are_summed_in_f32(void **state) {
    (void)state;
    static const uint16_t f16[] = {0xc200, 0xc000, 0xbc00, 0, 0x3c00, 0x4000, 0x4200};
    static const uint16_t bf16[] = {0xc040, 0xc000, 0xbf80, 0, 0x3f80, 0x4000, 0x4040};
    static uint16_t x[REALS], y[REALS];
    for (int is_f16 = 0; is_f16 < 2; is_f16++) {
        const uint16_t *bits = is_f16 ? f16 : bf16;
        for (int i = 0; i < REALS; i++)
            x[i] = bits[(int)a[i] + 3], y[i] = bits[(int)b[i] + 3];
        reset();
        cblas_sgemm(CblasColMajor, CblasTrans, CblasNoTrans, 70, 9, 33, 2, a, SIDE, b, SIDE, -1,
                    want, SIDE);
        (is_f16 ? cblas_gemm_f16f16f32 : cblas_gemm_bf16bf16f32)(
            CblasColMajor, CblasTrans, CblasNoTrans, 70, 9, 33, 2, x, SIDE, y, SIDE, -1, got, SIDE);
        assert_same_values();
    }
}

static void an_empty_operand_may_have_no_leading_dimension(void **state) {
    (void)state;
    float c[] = {9, 9, 9, 9};
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, 2, 2, 0, 1, a, 0, b, 0, 0.5F, c, 2);
    cblas_ssyrk(CblasRowMajor, CblasLower, CblasNoTrans, 2, 0, 1, a, 0, 2, c, 2);
    assert_memory_equal(c, ((float[]){9, 4.5F, 9, 9}), sizeof c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gemmt_writes_one_triangle_of_gemm),
        cmocka_unit_test(a_conjugate_needs_no_transpose),
        cmocka_unit_test(groups_are_their_products_in_turn),
        cmocka_unit_test(sixteen_bit_inputs_are_summed_in_f32),
        cmocka_unit_test(an_empty_operand_may_have_no_leading_dimension)};
    return cmocka_run_group_tests(tests, fill, NULL);
}
