#include "kernel/family/integer.h"

static const fm_integer_ops *ops_of(const fm_kernel *kernel) {
    return kernel->family_ops;
}

/* `col` is never used: the tiles know the chunks. */
static fm_operand panels_of_a(const fm_kernel *kernel, fulmen_type b_type, int64_t m, int64_t k) {
    (void)m;
    const ptrdiff_t codes = FM_CHUNK_STEPS + fm_align(k, FM_CHUNK_STEPS);
    return (fm_operand){NULL, codes * ops_of(kernel)->code_bytes, 0, FULMEN_S8,
                        kernel->tilings[FM_OUTER][b_type]->mr};
}

static fm_operand panels_of_b(const fm_kernel *kernel, fulmen_type b_type, int64_t k, int64_t n) {
    (void)n;
    const int width = kernel->tilings[FM_OUTER][b_type]->nr;
    const ptrdiff_t column = fm_align(k, FM_CHUNK_STEPS) + 2 * (ptrdiff_t)sizeof(int32_t);
    return (fm_operand){NULL, (ptrdiff_t)width * ops_of(kernel)->group, column, b_type, width};
}

static void pack_a(const fm_kernel *kernel, fulmen_type b_type, const fm_operand *to,
                   const fm_operand *from, int64_t m, int64_t k) {
    (void)b_type;
    ops_of(kernel)->pack_a(to, from, m, k);
}

static void pack_b(const fm_kernel *kernel, fulmen_type b_type, const fm_operand *to,
                   const fm_operand *from, int64_t k, int64_t n) {
    (void)b_type;
    ops_of(kernel)->pack_b(to, from, k, n);
}

static const fm_packer a_packer = {FM_PACKED_ONLY, panels_of_a, pack_a};
static const fm_packer b_packer = {FM_DENSE_COLS, panels_of_b, pack_b};

const fm_family fm_integer_family = {.sum_type = FULMEN_S32,
                                     .k_granule = FM_CHUNK_STEPS,
                                     .keeps_shape = true,
                                     .a[FM_OUTER] = &a_packer,
                                     .b[FM_OUTER] = &b_packer,
                                     .prepacker = &b_packer};

/* The portable kernel comes last, and serves any instruction set that has none of its own. */
const fm_kernel *fm_integer_kernel(const fm_kernel *named, unsigned cpu_features) {
    const fm_kernel *last = NULL;
    for (int i = 0; i < fm_kernel_count; i++) {
        if (fm_kernels[i]->family != &fm_integer_family) continue;
        last = fm_kernels[i];
        if (last->unit->kernel == named->unit->kernel && fm_can_run(last, cpu_features)) break;
    }
    return last;
}

/* Copying floats only moves their bits. */
void fm_copy_words(const fm_vector_unit *floats, const fm_operand *to, const fm_operand *from,
                   int64_t rows, int64_t cols) {
    fm_operand target = *to, source = *from;
    target.type = source.type = FULMEN_F32;
    floats->copy(&target, &source, rows, cols);
}

/* An s32 C has a bias for each column, and no activation. */
void fm_finish_words(const fm_vector_unit *floats, const fm_operand *c, const fm_epilogue *e,
                     int64_t rows, int64_t cols) {
    typedef uint32_t four __attribute__((vector_size(16), aligned(4), may_alias));
    if (c->type == FULMEN_F32) {
        floats->finish(c, e, rows, cols);
        return;
    }
    const uint32_t *bias = (const uint32_t *)e->bias.data;
    for (int64_t i = 0; i < rows; i++) {
        uint32_t *row = (uint32_t *)fm_element(c, i, 0);
        int64_t j = 0;
        for (; j + 4 <= cols; j += 4)
            *(four *)(row + j) += *(const four *)(bias + j);
        for (; j < cols; j++)
            row[j] += bias[j];
    }
}
