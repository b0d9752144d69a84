/* Every checksum unit that this CPU can run, against scalar loops. */
#include "guard/guarded.h"
#include "kernel/checksum.h"

#include <math.h>

enum { MOST = 40 };

static const fm_checksum_unit *unit_for(int index) {
    static const unsigned features[] = {0, FM_CPU_AVX2, FM_CPU_AVX512};
    return fm_best_checksum_unit(features[index % 3] & fm_get_settings()->cpu.features);
}

static void every_half_is_decoded(void **state) {
    (void)state;
    static uint16_t codes[1 << 16];
    static float values[1 << 16];
    for (int code = 0; code < COUNT(codes); code++)
        codes[code] = (uint16_t)code;
    for (int index = 0; index < 6; index++) {
        const fulmen_type type = index % 2 ? FULMEN_F16 : FULMEN_BF16;
        memset(values, 0, sizeof values);
        unit_for(index)->widen(values, codes, 3, type);
        unit_for(index)->widen(values + 3, codes + 3, COUNT(codes) - 3, type);
        for (int code = 0; code < COUNT(codes); code++) {
            const double expected = decode_half(type, codes[code]);
            assert_true(isnan(expected) ? isnan(values[code]) : values[code] == expected);
        }
    }
}

/* `vectors` are the weights and totals of x's rows, linear and squared. Totals start at 1. */
static void assert_weighed(fulmen_matrix x, double vectors[4][MOST], bool was_asked) {
    for (int64_t i = 0; i < MOST; i++) {
        double linear = 1, squared = 1;
        for (int64_t j = 0; was_asked && i < x.rows && j < x.cols; j++) {
            linear += vectors[0][j] * element(&x, i, j);
            squared += vectors[1][j] * element(&x, i, j) * element(&x, i, j);
        }
        assert_true(vectors[2][i] == linear && vectors[3][i] == squared);
    }
}

static void sums_of_integers_are_exact(void **state) {
    (void)state;
    uint64_t random = 3;
    for (int index = 0; index < 360; index++) {
        operand x = operand_create(
            index % 2 ? FULMEN_F32 : FULMEN_F64, random_between(&random, 1, MOST),
            random_between(&random, 1, MOST), (layout){.pad = index % 5}, BEFORE_GUARD_PAGE);
        matrix_randomize(&x.view, true, &random);
        const int64_t asked = random_between(&random, 1, 3);
        double vectors[2][4][MOST];
        fm_weighing weighings[2] = {0};
        for (int side = 0; side < 2; side++) {
            double(*v)[MOST] = vectors[side];
            for (int i = 0; i < 4 * MOST; i++)
                v[i % 4][i / 4] = i % 4 < 2 ? (double)random_between(&random, -9, 9) : 1;
            if (asked >> side & 1) weighings[side] = (fm_weighing){{v[0], v[1]}, {v[2], v[3]}};
        }
        const fm_operand block = fm_operand_of(&x.view);
        static _Alignas(FM_CACHE_LINE) fm_rough_scratch scratch;
        if (index % 4 == 1)
            unit_for(index)->weigh_roughly(&block, x.view.rows, x.view.cols, &weighings[0],
                                           &weighings[1], &scratch);
        else
            unit_for(index)->weigh(&block, x.view.rows, x.view.cols, &weighings[0], &weighings[1]);
        assert_weighed(x.view, vectors[0], asked & 1);
        assert_weighed(fulmen_transpose(x.view), vectors[1], asked & 2);
        operand_free(&x);
    }
}

static void dots_of_integers_are_exact(void **state) {
    (void)state;
    uint64_t random = 4;
    for (int count = 1; count < 100; count++) {
        operand x = operand_create(count % 2 ? FULMEN_F32 : FULMEN_F64, 2, count, (layout){0},
                                   BEFORE_GUARD_PAGE);
        matrix_randomize(&x.view, true, &random);
        fm_dot expected = {0, 0};
        for (int j = 0; j < count; j++) {
            const double term = element(&x.view, 0, j) * element(&x.view, 1, j);
            expected.sum += term, expected.squares += term * term;
        }
        const fm_dot found =
            unit_for(count)->dot(x.view.data, element_at(&x.view, 1, 0), count, x.view.type);
        assert_true(found.sum == expected.sum && found.squares == expected.squares);
        operand_free(&x);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_half_is_decoded),
        cmocka_unit_test(sums_of_integers_are_exact),
        cmocka_unit_test(dots_of_integers_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
