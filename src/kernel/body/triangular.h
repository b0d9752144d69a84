/* The tiles of trsm and trmm. They go down a panel of X. Each first takes the product of its rows
 * of T with the rows of X above it, as an outer tile would, and then deals with its own small
 * triangle while the sums are still in registers. */
#ifndef FM_KERNEL_BODY_TRIANGULAR_H
#define FM_KERNEL_BODY_TRIANGULAR_H

#include "kernel/body/complex.h"

enum { PANEL_BYTES = TILE_VECTORS * VECTOR };

/* A tile's compile-time arguments. A complex row of T counts as two: its real parts and its
 * imaginary ones each have their own sums. */
typedef struct triangular_shape {
    int rows, parts;
    bool solves;
} triangular_shape;

typedef struct triangular_tile {
    const char *t[TILE_ROWS]; /* its rows of T */
    vec sums[TILE_ROWS][TILE_VECTORS];
    vec turn; /* swap_parts(x)·turn is i·x, or -i·x if T is conjugated */
} triangular_tile;

/* Adds T(row, k) times `x` to the sums of each row from `first_row` on. */
FM_INLINE void add_step(triangular_tile *tile, int first_row, int64_t k, const vec *x,
                        triangular_shape s) {
    FM_UNROLL for (int i = first_row * s.parts; i < s.rows * s.parts; i++) {
        const vec t = vec_splat(((const elem *)tile->t[i / s.parts])[k * s.parts + i % s.parts]);
        FM_UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
            tile->sums[i][v] = vec_fma(t, x[v], tile->sums[i][v]);
        }
    }
}

FM_INLINE vec sum_of_row(const triangular_tile *tile, int i, int v, triangular_shape s) {
    if (s.parts == 1) return tile->sums[i][v];
    return vec_fma(swap_parts(tile->sums[2 * i + 1][v]), tile->turn, tile->sums[2 * i + 0][v]);
}

FM_INLINE vec times_diagonal(const triangular_tile *tile, int i, int64_t k, vec x,
                             triangular_shape s) {
    const elem *diagonal = (const elem *)tile->t[i] + k * s.parts;
    const vec product = vec_splat(diagonal[0]) * x;
    if (s.parts == 1) return product;
    return vec_fma(vec_splat(diagonal[1]) * tile->turn, swap_parts(x), product);
}

/* Finishes row i of the tile, which is row k of X, and adds its share to the rows below. */
FM_INLINE void finish_row(const fm_triangular_panel *job, triangular_tile *tile, int i, int64_t k,
                          triangular_shape s) {
    char *row = fm_element(&job->x, k, 0), *kept = job->panel + k * PANEL_BYTES;
    const vec alpha = vec_splat((elem)job->alpha);
    vec x[TILE_VECTORS];
    FM_UNROLL for (int v = 0; v < TILE_VECTORS; v++, row += VECTOR, kept += VECTOR) {
        const vec sum = sum_of_row(tile, i, v, s);
        if (v * VECTOR % FM_CACHE_LINE == 0) fm_prefetch_near(row, PANEL_BYTES + FM_CACHE_LINE - 1);
        x[v] = vec_load(row);
        if (s.solves) x[v] = vec_fma(alpha, x[v], -sum);
        const vec scaled = job->is_unit ? x[v] : times_diagonal(tile, i, k, x[v], s);
        if (s.solves) x[v] = scaled;
        vec_store(kept, x[v]);
        if (s.solves)
            vec_store(row, scaled);
        else
            vec_store(row, alpha * (sum + scaled));
    }
    add_step(tile, i + 1, k, x, s);
}

FM_INLINE void run_triangular_tile(const fm_triangular_panel *job, int64_t top,
                                   triangular_shape s) {
    triangular_tile tile;
    tile.turn = job->conjugates ? splat_parts(1, -1) : splat_parts(-1, 1);
    FM_UNROLL for (int i = 0; i < s.rows; i++) tile.t[i] = fm_element(&job->t, top + i, 0);
    FM_UNROLL for (int i = 0; i < s.rows * s.parts; i++) {
        FM_UNROLL for (int v = 0; v < TILE_VECTORS; v++) tile.sums[i][v] = vec_splat(0);
    }
    const char *above = job->panel;
    FM_NO_UNROLL for (int64_t k = 0; k < top; k++) {
        vec x[TILE_VECTORS];
        FM_UNROLL for (int v = 0; v < TILE_VECTORS; v++, above += VECTOR) {
            x[v] = vec_in_register(vec_load(above));
        }
        add_step(&tile, 0, k, x, s);
    }
    FM_UNROLL for (int i = 0; i < s.rows; i++) finish_row(job, &tile, i, top + i, s);
}

/* The rows that do not fill a tile come first, where they have the least to add. */
FM_INLINE void run_triangular_panel(const fm_triangular_panel *given, int parts, bool solves) {
    const fm_triangular_panel job = *given;
    const int rows = TILE_ROWS / parts;
    int64_t top = 0;
    for (; top < job.n % rows; top++)
        run_triangular_tile(&job, top, (triangular_shape){1, parts, solves});
    for (; top < job.n; top += rows)
        run_triangular_tile(&job, top, (triangular_shape){rows, parts, solves});
}

#endif
