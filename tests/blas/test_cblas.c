/* The CBLAS symbols of real gemm. */
#include "support/cases.h"
#include "support/process.h"

#include <fulmen/cblas.h>

enum { ORDER, TRANS_A, TRANS_B, M, N, K, LDA, LDB, LDC, ARGUMENTS };
typedef struct arguments {
    int of[ARGUMENTS];
} arguments;

static int leading(const fulmen_matrix *x, layout shape) {
    int64_t stride = shape.column_major ? x->col_stride : x->row_stride;
    return stride > 1 ? (int)stride : 1;
}

static arguments arguments_for(const product *p, int transpose) {
    const recipe *r = &p->recipe;
    return (arguments){{r->c.column_major ? CblasColMajor : CblasRowMajor,
                        r->a.column_major == r->c.column_major ? CblasNoTrans : transpose,
                        r->b.column_major == r->c.column_major ? CblasNoTrans : transpose,
                        (int)r->m, (int)r->n, (int)r->k, leading(&p->a.view, r->a),
                        leading(&p->b.view, r->b), leading(&p->c.view, r->c)}};
}

static void gemm(const product *p, arguments args) {
    const int *x = args.of;
    const recipe *r = &p->recipe;
    product_reset(p);
    if (r->c_type == FULMEN_F64)
        cblas_dgemm(x[ORDER], x[TRANS_A], x[TRANS_B], x[M], x[N], x[K], r->alpha, p->a.view.data,
                    x[LDA], p->b.view.data, x[LDB], r->beta, p->c.view.data, x[LDC]);
    else
        cblas_sgemm(x[ORDER], x[TRANS_A], x[TRANS_B], x[M], x[N], x[K], (float)r->alpha,
                    p->a.view.data, x[LDA], p->b.view.data, x[LDB], (float)r->beta, p->c.view.data,
                    x[LDC]);
}

static void both_layouts_and_all_transposes(void **state) {
    uint64_t random = 1;
    for (int i = 0; i < SHAPE_KINDS * ORIENTATIONS; i++) {
        shape_kind kind = (shape_kind)(i % SHAPE_KINDS);
        recipe r = random_shape(*state, kind, test_quick() ? 100000 : 2000000, &random);
        orient(&r, i % ORIENTATIONS);
        randomize_scalars(&r, &random);
        r.a.pad = random_between(&random, 0, 2);
        r.b.pad = random_between(&random, 0, 2);
        r.c.pad = random_between(&random, 0, 2);
        r.place = BEFORE_GUARD_PAGE;
        product p = product_create(r);
        gemm(&p, arguments_for(&p, one_in(&random, 2) ? CblasTrans : CblasConjTrans));
        assert_true(product_matches(&p));
        product_free(&p);
    }
}

static void zeros_follow_the_standard(void **state) {
    const int64_t shapes[][3] = {{5, 6, 7}, {5, 6, 0}, {0, 6, 7}, {5, 0, 7}};
    for (int i = 0; i < COUNT(shapes) * ORIENTATIONS; i++) {
        const int64_t *shape = shapes[i / ORIENTATIONS];
        recipe r = plain_recipe(*state, shape[0], shape[1], shape[2]);
        orient(&r, i % ORIENTATIONS);
        r.alpha = i >= ORIENTATIONS;
        r.beta = i % 3;
        product p = product_create(r), no_inputs = p;
        no_inputs.a.view.data = no_inputs.b.view.data = NULL;
        capture_stderr();
        gemm(&no_inputs, arguments_for(&p, CblasTrans));
        assert_string_equal(captured_stderr(), "");
        assert_true(product_matches(&p));
        product_free(&p);
    }
}

/* The trailing update of an LU factorization: A22 -= A21·A12, all within one array. */
static void blocks_of_one_array(void **state) {
    const int64_t side = 61, panel = 16, rest = side - panel;
    for (int orientation = 0; orientation < ORIENTATIONS; orientation += ORIENTATIONS - 1) {
        recipe r = plain_recipe(*state, rest, rest, panel);
        orient(&r, orientation);
        r.alpha = -1;
        r.beta = 1;
        product p = product_create(r), inside = p;
        operand array = operand_create(r.c_type, side, side, r.c, ON_HEAP);
        inside.a.view = matrix_block(array.view, panel, 0, rest, panel);
        inside.b.view = matrix_block(array.view, 0, panel, panel, rest);
        inside.c.view = matrix_block(array.view, panel, panel, rest, rest);
        matrix_copy(&inside.a.view, &p.a.view);
        matrix_copy(&inside.b.view, &p.b.view);
        gemm(&inside, arguments_for(&inside, CblasTrans));
        matrix_copy(&p.c.view, &inside.c.view);
        assert_true(product_matches(&p));
        operand_free(&array);
        product_free(&p);
    }
}

static void a_bad_argument_is_named_and_changes_nothing(void **state) {
    static const char *const names[ARGUMENTS] = {"layout", "transa", "transb", "m",  "n",
                                                 "k",      "lda",    "ldb",    "ldc"};
    for (int i = 0; i < ARGUMENTS * ORIENTATIONS; i++) {
        recipe r = plain_recipe(*state, 4, 6, 9);
        orient(&r, i % ORIENTATIONS);
        r.beta = 2;
        product p = product_create(r);
        int bad = i / ORIENTATIONS;
        arguments args = arguments_for(&p, CblasTrans);
        args.of[bad] = bad >= LDA ? args.of[bad] - 1 : -1;
        capture_stderr();
        gemm(&p, args);
        const char *text = captured_stderr();
        if (!mentions(text, names[bad])) fail_msg("%s is not named in: %s", names[bad], text);
        assert_true(mentions(text, r.c_type == FULMEN_F64 ? "cblas_dgemm" : "cblas_sgemm"));
        assert_true(matrix_same_bits(&p.c.view, &p.old_c.view));
        product_free(&p);
    }
}

enum { STRIDE_A, STRIDE_B, STRIDE_C, BATCH_SIZE, BATCH_ARGUMENTS };

static void gemm_batch(const product *p, arguments args, const int *s) {
    const int *x = args.of;
    const recipe *r = &p->recipe;
    product_reset(p);
    if (r->c_type == FULMEN_F64)
        cblas_dgemm_batch_strided(x[ORDER], x[TRANS_A], x[TRANS_B], x[M], x[N], x[K], r->alpha,
                                  p->a.view.data, x[LDA], s[STRIDE_A], p->b.view.data, x[LDB],
                                  s[STRIDE_B], r->beta, p->c.view.data, x[LDC], s[STRIDE_C],
                                  s[BATCH_SIZE]);
    else
        cblas_sgemm_batch_strided(x[ORDER], x[TRANS_A], x[TRANS_B], x[M], x[N], x[K],
                                  (float)r->alpha, p->a.view.data, x[LDA], s[STRIDE_A],
                                  p->b.view.data, x[LDB], s[STRIDE_B], (float)r->beta,
                                  p->c.view.data, x[LDC], s[STRIDE_C], s[BATCH_SIZE]);
}

/* Bands of the rows of one product, or of its columns, are a batch that shares the other operand.
 */
static void a_batch_of_bands_makes_the_whole_product(void **state) {
    enum { BANDS = 5 };
    uint64_t random = 2;
    for (int i = 0; i < 4 * ORIENTATIONS; i++) {
        const bool cuts_rows = i / ORIENTATIONS % 2;
        const int most = i < 2 * ORIENTATIONS ? 6 : 70;
        const int band = (int)random_between(&random, 1, most), other = most + 3;
        const int64_t all = (int64_t)BANDS * band;
        recipe r = plain_recipe(*state, cuts_rows ? all : other, cuts_rows ? other : all, most);
        orient(&r, i % ORIENTATIONS);
        randomize_scalars(&r, &random);
        r.place = BEFORE_GUARD_PAGE;
        product p = product_create(r);
        arguments args = arguments_for(&p, CblasTrans);
        args.of[cuts_rows ? M : N] = band;
        const int strides[] = {cuts_rows ? band * (int)p.a.view.row_stride : 0,
                               cuts_rows ? 0 : band * (int)p.b.view.col_stride,
                               band * (int)(cuts_rows ? p.c.view.row_stride : p.c.view.col_stride),
                               BANDS};
        gemm_batch(&p, args, strides);
        assert_true(product_matches(&p));
        product_free(&p);
    }
}

static void a_bad_or_empty_batch_changes_nothing(void **state) {
    static const struct {
        int of[BATCH_ARGUMENTS];
        const char *name, *position;
    } cases[] = {{{-1, 0, 24, 1}, "stridea", "10"},
                 {{0, -1, 24, 1}, "strideb", "13"},
                 {{0, 0, 5, 2}, "stridec", "17"},
                 {{0, 0, 24, -1}, "batch_size", "18"},
                 {{0, 0, 0, 0}, NULL, NULL}};
    recipe r = plain_recipe(*state, 4, 6, 9);
    r.beta = 2;
    product p = product_create(r);
    for (int i = 0; i < COUNT(cases); i++) {
        capture_stderr();
        gemm_batch(&p, arguments_for(&p, CblasTrans), cases[i].of);
        const char *text = captured_stderr();
        assert_true(cases[i].name
                        ? mentions(text, cases[i].name) && mentions(text, cases[i].position)
                        : !*text);
        assert_true(matrix_same_bits(&p.c.view, &p.old_c.view));
    }
    product_free(&p);
}

int main(void) {
    int failures = 0;
    for (fulmen_type type = FULMEN_F32; type <= FULMEN_F64; type++) {
        fulmen_kernel_info kernel = default_kernel(type);
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(both_layouts_and_all_transposes, &kernel),
            cmocka_unit_test_prestate(zeros_follow_the_standard, &kernel),
            cmocka_unit_test_prestate(blocks_of_one_array, &kernel),
            cmocka_unit_test_prestate(a_bad_argument_is_named_and_changes_nothing, &kernel),
            cmocka_unit_test_prestate(a_batch_of_bands_makes_the_whole_product, &kernel),
            cmocka_unit_test_prestate(a_bad_or_empty_batch_changes_nothing, &kernel),
        };
        failures += cmocka_run_group_tests_name(type_name(type), tests, NULL, NULL);
    }
    return failures != 0;
}
