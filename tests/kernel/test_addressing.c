/* A, B and C as interleaved blocks of one array, with near and with very far rows. */
#include "support/cases.h"
#include "support/pages.h"

enum { BLOCK = 80 };

/* Moves the operand to the index-th block of the array, keeping its orientation. */
static fulmen_matrix moved(fulmen_matrix array, int index, const fulmen_matrix *x,
                           bool column_major) {
    fulmen_matrix block = matrix_block(array, 0, (int64_t)index * BLOCK, BLOCK, BLOCK);
    if (column_major) block = fulmen_transpose(block);
    block = matrix_block(block, 0, 0, x->rows, x->cols);
    matrix_copy(&block, x);
    return block;
}

static void multiply_within(fulmen_matrix array, recipe r) {
    product p = product_create(r), inside = p;
    inside.a.view = moved(array, 0, &p.a.view, r.a.column_major);
    inside.c.view = moved(array, 1, &p.c.view, r.c.column_major);
    inside.b.view = moved(array, 2, &p.b.view, r.b.column_major);
    assert_true(product_run(&inside));
    matrix_copy(&p.c.view, &inside.c.view);
    assert_true(product_matches(&p));
    assert_true(matrix_same_bits(&inside.a.view, &p.a.view));
    assert_true(matrix_same_bits(&inside.b.view, &p.b.view));
    product_free(&p);
}

static void check_leading_dimension(const fulmen_kernel_info *kernel, int64_t leading,
                                    int64_t side) {
    size_t bytes = (size_t)((side - 1) * leading + 3L * BLOCK) * type_size(kernel->type);
    void *memory = reserve_pages(bytes);
    assert_non_null(memory);
    fulmen_matrix array = fulmen_dense(memory, kernel->type, side, leading);
    /* Only the start of each far row is backed, so nothing depends on overcommitting memory. */
    size_t row_bytes = (size_t)3 * BLOCK * type_size(kernel->type);
    bool far = leading > 4L * BLOCK;
    for (int64_t i = 0; i < (far ? side : 1); i++)
        assert_true(allow_pages(element_at(&array, i, 0), far ? row_bytes : bytes));

    const int64_t shapes[][3] = {{side, side, side}, {1, side, side}, {side, 1, side}, {3, 4, 5}};
    for (int s = 0; s < COUNT(shapes); s++)
        for (int variant = 0; variant < 3 * ORIENTATIONS; variant++) {
            recipe r = plain_recipe(kernel, shapes[s][0], shapes[s][1], shapes[s][2]);
            orient(&r, variant % ORIENTATIONS);
            r.prepack = variant / ORIENTATIONS == 1 && !is_reference(kernel);
            r.options.kc = variant / ORIENTATIONS == 2 ? 4 : 0;
            r.beta = 1;
            r.integers = true;
            multiply_within(array, r);
        }
    release_pages(memory, bytes);
}

static void disjoint_blocks_of_one_array(void **state) {
    check_leading_dimension(*state, 3L * BLOCK + 1, test_quick() ? 19 : BLOCK);
}

/* An emulator keeps a record for each page of address space, so the quick run maps less. */
static void leading_dimension_of_two_to_the_thirty(void **state) {
    if (sizeof(void *) < 8) skip_for_lack_of("addresses beyond 32 bits");
    check_leading_dimension(*state, INT64_C(1) << 30, test_quick() ? 5 : 35);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(disjoint_blocks_of_one_array),
        cmocka_unit_test(leading_dimension_of_two_to_the_thirty),
    };
    return run_on_each_kernel(tests, COUNT(tests), REGISTERED_AND_REFERENCE);
}
