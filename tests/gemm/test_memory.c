/* Workspaces and packed handles, as the host's allocator sees them. */
#include "support/cases.h"
#include "support/hosts.h"

#include <math.h>
#include <string.h>

static const long long MIB = 1 << 20;
static ledger books, other_books;

static int open_books(void **state) {
    (void)state;
    fulmen_release();
    books = other_books = (ledger){0};
    install_ledger(&books);
    return 0;
}

/* Every test thus also shows that fulmen_release returns everything, to its own allocator. */
static int close_books(void **state) {
    (void)state;
    fulmen_release();
    assert_int_equal(books.bytes, 0);
    assert_int_equal(other_books.bytes, 0);
    assert_int_equal(books.wrong_releases + other_books.wrong_releases, 0);
    return fulmen_set_allocator(NULL) != FULMEN_OK;
}

/* No kernel reads a B with two strides above 1 in place, so this needs a workspace. */
static product needs_a_workspace(const fulmen_kernel_info *kernel) {
    recipe r = plain_recipe(kernel, 60, 130, test_quick() ? 100 : 300);
    r.a.gap = r.b.gap = 1;
    r.options.kc = 256;
    return product_create(r);
}

static recipe nth_case(const fulmen_kernel_info *kernel, int index) {
    uint64_t random = kernel_seed(kernel, (uint64_t)index);
    shape_kind kind = (shape_kind)(index % SHAPE_KINDS);
    recipe r = random_shape(kernel, kind, test_quick() ? 300000 : 2000000, &random);
    orient(&r, index % ORIENTATIONS);
    randomize_scalars(&r, &random);
    randomize_strides(&r, &random);
    if (kernel->type == FULMEN_F32 && one_in(&random, 3)) r.b_type = FULMEN_F16;
    r.options.threads = 1 + index % 3;
    r.bias = one_in(&random, 2);
    return r;
}

static void repeated_calls_allocate_nothing(void **state) {
    for (int i = 0; i <= SHAPE_KINDS; i++) {
        product p = i ? product_create(nth_case(*state, i)) : needs_a_workspace(*state);
        assert_true(product_passes(&p));
        long long requests = books.requests;
        for (int again = 0; again < 3; again++)
            assert_true(product_run(&p));
        if (books.requests != requests) product_print(&p);
        assert_int_equal(books.requests, requests);
        product_free(&p);
    }
    assert_true(books.requests > 0);
}

static void without_memory_the_result_is_still_right(void **state) {
    long long refusals = 0;
    for (int i = 0; i <= SHAPE_KINDS * (test_quick() ? 1 : 2); i++) {
        product p = i ? product_create(nth_case(*state, i)) : needs_a_workspace(*state);
        fulmen_packed *packed = NULL;
        books.fail_from = 0;
        if (i % 4 == 3) assert_int_equal(fulmen_pack(&p.b.view, &p.recipe.options, &packed), 0);
        p.recipe.options.packed_b = packed;
        /* Fails the first request, then the second, until the call has had all it asks for. */
        for (int granted = 0; books.requests >= books.fail_from; granted++) {
            fulmen_release();
            books.fail_from = books.requests + 1 + granted;
            assert_true(product_passes(&p));
            refusals += books.requests >= books.fail_from;
        }
        fulmen_packed_free(packed);
        product_free(&p);
    }
    assert_true(refusals > 0);
}

static void without_memory_a_crowded_b_is_read_in_place(void **state) {
    recipe r = plain_recipe(*state, 35, 40, 130);
    r.b.pad = 1024 - r.n;
    books.fail_from = 1;
    assert_true(recipe_passes(r));
    assert_true(books.requests > 0);
}

static void without_memory_packing_says_so(void **state) {
    product p = needs_a_workspace(*state);
    fulmen_packed *packed = (fulmen_packed *)&p;
    books.fail_from = 1;
    assert_int_equal(fulmen_pack(&p.b.view, &p.recipe.options, &packed), FULMEN_OUT_OF_MEMORY);
    assert_ptr_equal(packed, &p);
    assert_true(strlen(fulmen_last_error()) > 0);
    product_free(&p);
}

static void a_handle_is_one_copy_and_outlives_its_source(void **state) {
    const fulmen_kernel_info *kernel = *state;
    const fulmen_type types[] = {kernel->type, FULMEN_F16, FULMEN_BF16};
    for (int t = 0; t < (kernel->type == FULMEN_F32 ? COUNT(types) : 1); t++) {
        recipe r = plain_recipe(kernel, 2, 700, 130);
        r.b_type = types[t];
        r.place = AFTER_GUARD_PAGE;
        product p = product_create(r), source = product_create(r);
        fulmen_packed *packed = NULL;
        assert_int_equal(fulmen_pack(&source.b.view, &r.options, &packed), FULMEN_OK);
        product_free(&source);
        fulmen_release();
        assert_in_range(books.bytes, p.b.bytes, p.b.bytes + p.b.bytes / 8 + 4096);

        p.recipe.options.packed_b = packed;
        assert_true(product_passes(&p));
        fulmen_packed_free(packed);
        product_free(&p);
    }
}

static void memory_returns_to_where_it_came_from(void **state) {
    product p = needs_a_workspace(*state);
    assert_true(product_run(&p));
    assert_true(books.bytes > 0);
    install_ledger(&other_books);
    assert_int_equal(books.bytes, 0);

    fulmen_packed *packed = NULL;
    assert_int_equal(fulmen_pack(&p.b.view, &p.recipe.options, &packed), FULMEN_OK);
    assert_int_equal(fulmen_set_allocator(NULL), FULMEN_OK);
    assert_true(other_books.bytes > 0);
    long long requests = books.requests + other_books.requests;
    assert_true(product_passes(&p));
    assert_int_equal(books.requests + other_books.requests, requests);
    fulmen_packed_free(packed);
    product_free(&p);
}

static operand zeros(fulmen_type type, int64_t rows, int64_t cols, bool column_major) {
    operand x = operand_create(type, rows, cols, (layout){.column_major = column_major}, ON_HEAP);
    memset(x.memory, 0, x.bytes);
    return x;
}

static void check_workspace(const fulmen_kernel_info *kernel, int64_t m, int64_t n, int64_t k,
                            int threads) {
    product p = {.recipe = plain_recipe(kernel, m, n, k),
                 .a = zeros(kernel->type, m, k, threads > 1),
                 .b = zeros(kernel->type, k, n, threads > 1),
                 .c = zeros(kernel->type, m, n, false)};
    p.recipe.options.threads = threads;
    set_element(&p.a.view, m - 1, k - 1, 2);
    set_element(&p.b.view, k - 1, n - 1, 3);
    fulmen_release();
    books.peak_bytes = 0;
    assert_int_equal(fulmen_matmul(1, &p.a.view, &p.b.view, 0, &p.c.view, &p.recipe.options), 0);
    assert_true(element(&p.c.view, m - 1, n - 1) == 6);
    if (books.peak_bytes > (16 + 2 * threads) * MIB) {
        product_print(&p);
        fail_msg("the workspace is %lld bytes", (long long)books.peak_bytes);
    }
    product_free(&p);
}

/* In each shape one matrix exceeds the bound, so a copy of it would too. */
static void the_workspace_is_bounded(void **state) {
    const fulmen_kernel_info *kernel = *state;
    if (test_large()) check_workspace(kernel, 8192, 8192, 8192, 2);
    if (test_quick() && !kernel->is_default) skip();
    int64_t side = (int64_t)sqrt(23.0 * (double)MIB / (double)type_size(kernel->type));
    int64_t thin = test_quick() ? 3 : 40;
    for (int threads = kernel->is_default ? 1 : 3; threads <= 3; threads += 2) {
        check_workspace(kernel, thin, 4 * side, side / 4, threads);
        check_workspace(kernel, side, thin, side, threads);
        check_workspace(kernel, side, side, thin, threads);
    }
    if (kernel->is_default && !test_quick()) check_workspace(kernel, 400, 8 * side, side / 4, 1);
}

#define WITH_BOOKS(test) cmocka_unit_test_setup_teardown(test, open_books, close_books)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_BOOKS(repeated_calls_allocate_nothing),
        WITH_BOOKS(without_memory_the_result_is_still_right),
        WITH_BOOKS(without_memory_a_crowded_b_is_read_in_place),
        WITH_BOOKS(without_memory_packing_says_so),
        WITH_BOOKS(a_handle_is_one_copy_and_outlives_its_source),
        WITH_BOOKS(memory_returns_to_where_it_came_from),
        WITH_BOOKS(the_workspace_is_bounded),
    };
    return run_on_each_kernel(tests, COUNT(tests), REGISTERED);
}
