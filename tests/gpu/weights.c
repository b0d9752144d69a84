#include "weights.h"

#include "format/blocks.h"
#include "support/cases.h"

#include <stdlib.h>

weights weights_create(fulmen_type type, int64_t k, int64_t n) {
    const size_t bytes = (size_t)fm_bytes_in(type, k, n);
    uint8_t *blocks = must_allocate(bytes);
    uint64_t random = bytes;
    for (size_t i = 0; i < bytes; i++)
        blocks[i] = (uint8_t)random_bits(&random);
    /* No f16 unit may be infinite. They start a block, or in Q6_K end it. */
    for (uint8_t *block = blocks; block < blocks + bytes; block += fm_size_of(type)) {
        block[type == FULMEN_Q6_K ? fm_size_of(type) - 1 : 1] &= 0xbf;
        if (type == FULMEN_Q4_K) block[3] &= 0xbf;
    }
    return (weights){fulmen_transpose(fulmen_dense(blocks, type, n, k)), bytes};
}

void weights_free(const weights *w) {
    free(w->view.data);
}

bool weights_multiply_rightly(fulmen_backend backend, fulmen_type type, int64_t m) {
    const fm_block_info *info = fm_block_info_of(type);
    const fulmen_kernel_info kernel = default_kernel(FULMEN_F32);
    recipe r = plain_recipe(&kernel, m, 37, info->elements == 32 ? 160 : 512);
    r.options = (fulmen_options){.size = sizeof r.options, .backend = backend};
    r.b.column_major = true;
    product p = product_create(r);
    const weights w = weights_create(type, r.k, r.n);
    for (int64_t i = 0; i < r.k * r.n / info->elements; i++)
        info->decode((uint8_t *)w.view.data + i * info->bytes,
                     (float *)p.b.view.data + i * info->elements);

    bool passes = fulmen_matmul(1, &p.a.view, &w.view, 0, &p.c.view, &r.options) == FULMEN_OK &&
                  product_matches(&p);
    for (int is_int8 = 0; passes && is_int8 <= 1; is_int8++) {
        fulmen_packed *packed = NULL;
        if (is_int8) r.options.precision = FULMEN_PRECISION_INT8;
        passes = fulmen_pack(&w.view, &r.options, &packed) == FULMEN_OK;
        p.recipe.options.packed_b = packed;
        passes = passes && product_passes(&p);
        fulmen_packed_free(packed);
    }
    weights_free(&w), product_free(&p);
    return passes;
}
