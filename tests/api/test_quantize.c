/* The quantizer's contract. tests/python/test_quantize.py compares its bytes with ggml's. */
#include "support/float_flags.h"
#include "support/harness.h"
#include "support/random.h"
#include "support/stack.h"

#include <math.h>
#include <string.h>

enum { N = 32 * 64, BYTES = 34 * 64 };

static float x[N];
static uint8_t blocks[BYTES], again[BYTES];

static int fill(void **state) {
    (void)state;
    uint64_t random = 1;
    for (int i = 0; i < N; i++)
        x[i] = (float)random_real(&random);
    memset(blocks, 7, sizeof blocks), memset(again, 7, sizeof again);
    return 0;
}

static void assert_refused(fulmen_status status, fulmen_status expected, const char *word) {
    assert_int_equal(status, expected);
    if (!mentions(fulmen_last_error(), word)) fail_msg("no %s in: %s", word, fulmen_last_error());
    assert_memory_equal(blocks, again, BYTES);
}

static void bad_input_is_refused(void **state) {
    (void)state;
    const fulmen_status invalid = FULMEN_INVALID_ARGUMENT;
    assert_refused(fulmen_quantize(N, x, FULMEN_Q4_K, blocks), FULMEN_UNSUPPORTED, "q4_k");
    assert_refused(fulmen_quantize(N, x, FULMEN_S8, blocks), invalid, "s8");
    assert_refused(fulmen_quantize(N, x, (fulmen_type)99, blocks), invalid, "99");
    assert_refused(fulmen_quantize(33, x, FULMEN_Q8_0, blocks), invalid, "33");
    assert_refused(fulmen_quantize(-32, x, FULMEN_Q8_0, blocks), invalid, "n");
    assert_refused(fulmen_quantize(N, NULL, FULMEN_Q8_0, blocks), invalid, "x");
    assert_refused(fulmen_quantize(N, x, FULMEN_Q8_0, NULL), invalid, "blocks");
    assert_refused(fulmen_quantize(N, x, FULMEN_Q8_0, x + N - 1), invalid, "overlaps");
    assert_refused(fulmen_quantize(32, x + 8, FULMEN_Q8_0, x), invalid, "overlaps");
    assert_int_equal(fulmen_quantize(0, NULL, FULMEN_Q4_0, NULL), FULMEN_OK);
    const float too_much[] = {NAN, -INFINITY, 524160};
    for (int i = 0; i < COUNT(too_much); i++) {
        x[2000] = too_much[i];
        assert_refused(fulmen_quantize(N, x, FULMEN_Q4_0, blocks), invalid, "2000");
    }
}

static void the_rounding_mode_changes_no_byte(void **state) {
    (void)state;
    need_float_flags();
    for (int i = 0; i < N; i++)
        x[i] *= 1e-4F; /* so that the scales are subnormal as f16 */
    for (int i = 0; i < 2; i++) {
        const fulmen_type type = i ? FULMEN_Q8_0 : FULMEN_Q4_0;
        assert_int_equal(fulmen_quantize(N, x, type, blocks), FULMEN_OK);
        assert_int_equal(fesetround(FE_UPWARD), 0);
        const fulmen_status status = fulmen_quantize(N, x, type, again);
        assert_int_equal(fegetround(), FE_UPWARD);
        assert_int_equal(fesetround(FE_TONEAREST), 0);
        assert_int_equal(status, FULMEN_OK);
        assert_memory_equal(blocks, again, BYTES);
        if (!i) assert_int_equal(blocks[(size_t)18 * 64], 7); /* nothing follows the last block */
    }
}

static bool quantize(const void *unused) {
    (void)unused;
    return fulmen_quantize(N, x, FULMEN_Q4_0, blocks) == FULMEN_OK;
}

static void within_the_stack(void **state) {
    (void)state;
    need_plain_frames();
    assert_true(fits_the_stack("fulmen_quantize", quantize, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(bad_input_is_refused, fill),
        cmocka_unit_test_setup(the_rounding_mode_changes_no_byte, fill),
        cmocka_unit_test_setup(within_the_stack, fill),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
