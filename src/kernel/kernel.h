/* A kernel's descriptor, which is all that the planner and the driver know of it; and the registry.
 */
#ifndef FM_KERNEL_KERNEL_H
#define FM_KERNEL_KERNEL_H

#include "kernel/additions.h"
#include "kernel/checksum.h"
#include "kernel/family.h"
#include "kernel/loops.h"
#include "kernel/ops.h"
#include "kernel/tiny.h"
#include "kernel/tuning.h"

/* Copies rows × cols elements, converting to the unit's type. Any strides work; it is vectorised,
 * transposing if need be, where both sides have a unit stride. Every packer is built on it. */
typedef void fm_copy_fn(const fm_operand *to, const fm_operand *from, int64_t rows, int64_t cols);

/* Applies the epilogue to a block of C with dense rows. */
typedef void fm_finish_fn(const fm_operand *c, const fm_epilogue *e, int64_t rows, int64_t cols);

/* Sets C to `tile` + beta·C, rounded as an outer tile rounds, in those columns of row i that lie
 * from first + slope·i up to end + slope·i. It touches no other element of C. */
typedef void fm_merge_fn(const fm_operand *c, const fm_operand *tile, int rows, int cols,
                         int64_t first, int64_t end, int64_t slope, double beta);

/* The vector loops beside the tiles, which the kernels of one instruction set and type share. */
typedef struct fm_vector_unit {
    fulmen_type type;
    int lanes, lanes_shift;  /* lanes = 2^lanes_shift */
    const fm_kernel *kernel; /* the one whose tiles take floats with any strides */
    fm_copy_fn *copy;
    fm_finish_fn *finish;
    fm_merge_fn *merge;
    fm_additions additions;
    const fm_loops *loops; /* two: the real ones, and the complex ones */
    /* Runs `rounds` rounds of independent multiply-adds, and returns the flops done. */
    double (*burn)(int64_t rounds);
    const fm_ops *ops; /* these two for f32 only */
    const fm_checksum_unit *checksum;
} fm_vector_unit;

/* The unit's copy, for the complex type too. Only that one can be conjugated. */
FM_INLINE void fm_copy(const fm_vector_unit *unit, const fm_operand *to, const fm_operand *from,
                       int64_t rows, int64_t cols, bool conjugates) {
    if (fm_is_complex(to->type))
        unit->loops[1].copy(to, from, rows, cols, conjugates);
    else
        unit->copy(to, from, rows, cols);
}

/* One family on one instruction set. */
struct fm_kernel {
    const char *name;
    unsigned features; /* the FM_CPU_ bits that it needs */
    const fm_family *family;
    const fm_vector_unit *unit;
    const fm_tuning *tuning;
    /* By form, then by the type of B as tiles read it; NULL where there is none. */
    const fm_tiling *tilings[FM_FORMS][FM_TYPE_COUNT];
    const fm_tiny_tiles *tiny, *narrow_tiny; /* optional */
    const void *family_ops;                  /* what the family's packers need beyond the unit */
};

/* Every kernel of this build, the best of each family first. Users can name the first
 * fm_named_kernel_count(); the rest round A, and come with options.precision. */
extern const fm_kernel *const fm_kernels[];
extern const int fm_kernel_count;
int fm_named_kernel_count(void);

/* Among those that users can name; NULL if there is none. */
const fm_kernel *fm_find_kernel(const char *name);
const fm_kernel *fm_best_kernel(fulmen_type type, unsigned cpu_features);

/* What runs in place of `named` if A may be rounded: the best kernel on its vector unit that does
 * so for this type of B, or else `named` itself. */
const fm_kernel *fm_rounding_kernel(const fm_kernel *named, fulmen_type b_type,
                                    unsigned cpu_features);

FM_INLINE bool fm_can_run(const fm_kernel *kernel, unsigned cpu_features) {
    return !(kernel->features & ~cpu_features);
}

/* Only such a kernel has other forms than FM_OUTER, and can run without packing. */
FM_INLINE bool fm_takes_strides(const fm_kernel *kernel) {
    return kernel->unit->kernel == kernel;
}

/* The tiles that read a B of this type once it is packed. */
FM_INLINE const fm_tiling *fm_packed_tiling(const fm_kernel *kernel, fm_tile_form form,
                                            fulmen_type b_type) {
    const fm_tiling *native = kernel->tilings[form][kernel->unit->type];
    return native ? native : kernel->tilings[form][b_type];
}

/* The outer tiles for B of the kernel's own type. A kernel that rounds A has none. */
FM_INLINE const fm_tiling *fm_main_tiling(const fm_kernel *kernel) {
    return kernel->tilings[FM_OUTER][kernel->unit->type];
}

FM_INLINE bool fm_meets(fm_need need, const fm_operand *x, int64_t rows, int64_t cols) {
    return need == FM_ANY_STRIDES || (need == FM_DENSE_ROWS && fm_has_dense_rows(x, cols)) ||
           (need == FM_DENSE_COLS && fm_has_dense_cols(x, rows));
}

/* Whether the tiles of a form can read p's A, read its B, and write its C, where those lie. */
FM_INLINE bool fm_reads_a(const fm_kernel *kernel, fm_tile_form form, const fm_product *p) {
    return p->a.type == p->c.type && fm_meets(kernel->family->a[form]->in_place, &p->a, p->m, p->k);
}

FM_INLINE bool fm_reads_b(const fm_kernel *kernel, fm_tile_form form, const fm_product *p) {
    return kernel->tilings[form][p->b.type] &&
           (p->b.panel || fm_meets(kernel->family->b[form]->in_place, &p->b, p->k, p->n));
}

FM_INLINE bool fm_writes_c(fm_tile_form form, const fm_product *p) {
    return fm_has_dense_rows(&p->c, p->n) || fm_is_row_form(form);
}

#endif
