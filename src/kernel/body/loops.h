/* Makes the two fm_loops of a kernel's unit. The file that includes this has included an
 * instruction set's vector operations, and defines KERNEL, the kernel's symbol. */
#include "kernel/body/level1.h"
#include "kernel/body/level2.h"
#include "kernel/body/triangular.h"

#define DEFINE_LOOPS(parts, unused)                                                                \
    static void add_multiple_##parts(fm_vector y, fm_vector x, int64_t n, fm_scalar weight,        \
                                     bool conjugates) {                                            \
        add_multiple(y, x, n, weight, conjugates, parts);                                          \
    }                                                                                              \
    static fm_scalar inner_product_##parts(fm_vector x, fm_vector y, int64_t n, bool conjugates) { \
        return dot(x, y, n, conjugates, parts);                                                    \
    }                                                                                              \
    static void add_columns_##parts(const fm_matrix_vector *job, int64_t first, int64_t end) {     \
        add_columns(job, first, end, parts);                                                       \
    }                                                                                              \
    static void add_dots_##parts(const fm_matrix_vector *job, int64_t first, int64_t end) {        \
        add_dots(job, first, end, parts);                                                          \
    }                                                                                              \
    static void add_symmetric_##parts(const fm_matrix_vector *job, int64_t first, int64_t end) {   \
        add_symmetric(job, first, end, parts);                                                     \
    }                                                                                              \
    static void update_columns_##parts(const fm_rank_update *job, int64_t first, int64_t end) {    \
        update_columns(job, first, end, parts);                                                    \
    }                                                                                              \
    static void run_triangular_vector_##parts(const fm_triangular_vector *job, int64_t first,      \
                                              int64_t end) {                                       \
        run_triangular_vector(job, first, end, parts);                                             \
    }                                                                                              \
    static void scale_##parts(fm_vector x, int64_t n, fm_scalar factor) {                          \
        scale(x, n, factor, parts);                                                                \
    }                                                                                              \
    static void rotate_##parts(fm_vector x, fm_vector y, int64_t n, const double *h) {             \
        rotate(x, y, n, h, parts);                                                                 \
    }                                                                                              \
    static double sum_magnitudes_##parts(fm_vector x, int64_t n) {                                 \
        return sum(SUM_MAGNITUDES, x, n, 1, parts);                                                \
    }                                                                                              \
    static double sum_squares_##parts(fm_vector x, int64_t n, double factor) {                     \
        return sum(SUM_SQUARES, x, n, factor, parts);                                              \
    }                                                                                              \
    static int64_t find_largest_##parts(fm_vector x, int64_t n) {                                  \
        return find_largest(x, n, parts);                                                          \
    }                                                                                              \
    static void solve_panel_##parts(const fm_triangular_panel *job) {                              \
        run_triangular_panel(job, parts, true);                                                    \
    }                                                                                              \
    static void multiply_panel_##parts(const fm_triangular_panel *job) {                           \
        run_triangular_panel(job, parts, false);                                                   \
    }

#define LIST_LOOPS(parts)                                                                          \
    .add_multiple = add_multiple_##parts, .dot = inner_product_##parts,                            \
    .add_columns = add_columns_##parts, .add_dots = add_dots_##parts,                              \
    .add_symmetric = add_symmetric_##parts, .update_columns = update_columns_##parts,              \
    .run_triangular_vector = run_triangular_vector_##parts, .scale = scale_##parts,                \
    .rotate = rotate_##parts, .sum_magnitudes = sum_magnitudes_##parts,                            \
    .sum_squares = sum_squares_##parts, .find_largest = find_largest_##parts,                      \
    .panel_bytes = PANEL_BYTES, .solve_panel = solve_panel_##parts,                                \
    .multiply_panel = multiply_panel_##parts

FOR_ROWS(2, DEFINE_LOOPS, 0)

const fm_loops JOIN(KERNEL, loops)[2] = {{LIST_LOOPS(1)},
                                         {LIST_LOOPS(2), .copy = copy_complex, .expand = expand}};
