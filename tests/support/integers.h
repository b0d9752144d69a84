/* Products of integers with any layouts, and an oracle for them that sums in 64 bits. */
#ifndef TESTS_SUPPORT_INTEGERS_H
#define TESTS_SUPPORT_INTEGERS_H

#include "support/harness.h"
#include "support/operand.h"

/* All zero, apart from the sizes, is a dense u8 times s8 into s32. */
typedef struct integer_recipe {
    int64_t m, n, k;
    bool is_signed, is_scaled; /* A is s8; C is f32 */
    bool has_zero_points, has_scales, has_bias;
    double alpha, beta; /* alpha counts only for f32 */
    layout a, b, c;
    placement place;
    fulmen_options options;
} integer_recipe;

/* A batch is stacked down the rows of A and of C, and across the columns of B. */
typedef struct integer_product {
    integer_recipe recipe;
    operand whole_a, whole_b, whole_c, zero_points, scales, bias;
    unsigned char *old_c;   /* the bytes of whole_c, gaps included */
    fulmen_matrix a, b, c;  /* of the first product */
    fulmen_options options; /* the recipe's, with the pointers and the batch's strides */
    double alpha;
} integer_product;

/* Draws everything but the sizes, the threads and the back end. */
integer_recipe random_integer_recipe(int64_t m, int64_t n, int64_t k, uint64_t *random);

/* The elements are random over their whole range, and often at its ends. */
integer_product integer_product_create(integer_recipe recipe, uint64_t *random);
void integer_product_free(integer_product *p);

fulmen_status integer_product_run(const integer_product *p);
void integer_product_reset(const integer_product *p);
bool integer_product_is_untouched(const integer_product *p);

/* Compares bits, except after GELU or SiLU, and checks C's gaps. Prints the first difference. */
bool integer_product_matches(const integer_product *p);

#endif
