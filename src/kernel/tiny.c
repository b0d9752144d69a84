#include "kernel/kernel.h"

fm_tiny_table fulmen_private_tiny;

#define TINY_PARAMETERS                                                                            \
    const char *a, const char *b, char *c, fm_strides of_a, fm_strides of_b_and_c, fm_sides sides, \
        double beta
#define TINY_ARGUMENTS a, b, c, of_a, of_b_and_c, sides, beta

/* For each type. The two arrays are by n - 1. */
static struct {
    const fm_tiny_width *first_width[FM_TINY_SIDE]; /* the tiles for the first of n columns */
    fm_tiny_fn *turning[FM_TINY_SIDE];
    fm_row_fn *dots;
} installed[FULMEN_F64 + 1];

FM_INLINE fm_tiny_fn *first_tile(const fm_tiny_width *width, int m) {
    return width->tiles[fm_next_rows(m, width->rows) - 1];
}

/* For a C that is wider than any tile. */
FM_INLINE fulmen_status cover(fulmen_type type, TINY_PARAMETERS) {
    const int m = fm_side_m(sides), k = fm_side_k(sides);
    for (int n = fm_side_n(sides), cols = 0; n; n -= cols) {
        const fm_tiny_width *width = installed[type].first_width[n - 1];
        cols = (int)fm_min(n, width->cols);
        first_tile(width, m)(a, b, c, of_a, of_b_and_c, fm_sides_of(m, cols, k), beta);
        b += cols * fm_size_of(type), c += cols * fm_size_of(type);
    }
    return FULMEN_OK;
}

static fulmen_status cover_f32(TINY_PARAMETERS) {
    return cover(FULMEN_F32, TINY_ARGUMENTS);
}

static fulmen_status cover_f64(TINY_PARAMETERS) {
    return cover(FULMEN_F64, TINY_ARGUMENTS);
}

/* For a C of one row or one column, which may take dot products. */
FM_INLINE fulmen_status line(fulmen_type type, bool turns_b, TINY_PARAMETERS) {
    const ptrdiff_t size = fm_size_of(type), of_b = fm_first(of_b_and_c);
    const int m = fm_side_m(sides), n = fm_side_n(sides);
    const fm_product p = {m,
                          n,
                          fm_side_k(sides),
                          {(char *)a, fm_first(of_a), fm_second(of_a), type, 0},
                          {(char *)b, turns_b ? size : of_b, turns_b ? of_b : size, type, 0},
                          {c, fm_second(of_b_and_c), size, type, 0},
                          1,
                          beta};
    if (fm_tiny_takes_dots(&p)) {
        const fm_product row = m > 1 ? fm_swapped(&p) : p;
        installed[type].dots(&row);
        return FULMEN_OK;
    }
    if (turns_b && n > 1) return installed[type].turning[n - 1](TINY_ARGUMENTS);
    if (turns_b) of_b_and_c += (fm_strides)(size - of_b); /* one dense column is also dense rows */
    return first_tile(installed[type].first_width[0], m)(TINY_ARGUMENTS);
}

#define DEFINE_LINE(name, type, turns_b)                                                           \
    static fulmen_status name(TINY_PARAMETERS) {                                                   \
        return line(type, turns_b, TINY_ARGUMENTS);                                                \
    }
DEFINE_LINE(line_f32, FULMEN_F32, false)
DEFINE_LINE(turned_line_f32, FULMEN_F32, true)
DEFINE_LINE(line_f64, FULMEN_F64, false)
DEFINE_LINE(turned_line_f64, FULMEN_F64, true)

/* The narrowest tiles that have n columns, or else the widest of all. */
static const fm_tiny_width *width_for(const fm_tiny_tiles *set, int n) {
    const fm_tiny_width *width = set->widths;
    while (width->cols < n && width + 1 < set->widths + FM_TINY_WIDTHS && width[1].cols)
        width++;
    return width;
}

/* Other threads may be reading the table, so an entry comes after the smaller ones that it uses. */
void fm_install_tiny(const fm_kernel *kernel) {
    const fulmen_type type = kernel->unit->type;
    const bool is_f32 = type == FULMEN_F32;
    const fm_tiny_tiles *narrow = kernel->narrow_tiny;
    installed[type].dots = kernel->tilings[FM_SHORT_DOTS][type]->row;
    for (int n = 1; n <= FM_TINY_SIDE; n++) {
        const fm_tiny_tiles *set =
            narrow && n <= width_for(narrow, n)->cols ? narrow : kernel->tiny;
        const fm_tiny_width *width = width_for(set, n);
        /* A remainder of one vector would be slow, so the tile before it leaves more. */
        if (n > width->cols && 4 * n <= 5 * width->cols && width->cols > 2 * kernel->unit->lanes)
            width--;
        installed[type].first_width[n - 1] = width, installed[type].turning[n - 1] = set->turning;
        for (int m = 1; m <= FM_TINY_SIDE; m++) {
            fm_tiny_fn *plain = is_f32 ? cover_f32 : cover_f64, *turned = set->turning;
            if (n <= width->cols) plain = first_tile(width, m);
            if (n == 1) plain = is_f32 ? line_f32 : line_f64;
            if (n == 1 || m == 1) turned = is_f32 ? turned_line_f32 : turned_line_f64;
            atomic_store_explicit(&fulmen_private_tiny[type][0][n - 1][m - 1], plain,
                                  memory_order_release);
            atomic_store_explicit(&fulmen_private_tiny[type][1][n - 1][m - 1], turned,
                                  memory_order_release);
        }
    }
}

bool fm_find_tiny(const fm_product *given, fm_tiny_call *call) {
    const fulmen_type type = given->c.type;
    const bool is_swapped = !fm_has_dense_rows(&given->c, given->n);
    fm_product p = is_swapped ? fm_swapped(given) : *given;
    if (!fm_is_tiny(p.m, p.n, p.k) || p.alpha != 1 || p.a.type != type || p.b.type != type ||
        !fm_has_dense_rows(&p.c, p.n))
        return false;
    if (given->b.panel) { /* a row against one panel must not take dots */
        if (is_swapped || p.n > p.b.panel || p.n == 1) return false;
        p.b = fm_plain_from(&p.b, 0, 0);
    }
    const bool turns_b = !fm_has_dense_rows(&p.b, p.n);
    const ptrdiff_t of_b = turns_b ? p.b.col : p.b.row;
    fm_tiny_fn *tile = fm_tiny_entry(type, turns_b, p.m, p.n);
    if (!tile || (turns_b && !fm_has_dense_cols(&p.b, p.k)) ||
        (uint64_t)(p.a.row | p.a.col | of_b | p.c.row) >= FM_TINY_STRIDE)
        return false;
    *call = (fm_tiny_call){tile,
                           (uint64_t)p.a.row | (uint64_t)p.a.col << 32,
                           (uint64_t)of_b | (uint64_t)p.c.row << 32,
                           p.beta,
                           fm_sides_of(p.m, p.n, p.k),
                           is_swapped};
    return true;
}
