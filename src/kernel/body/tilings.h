/* Instantiates the outer and dot tiles for B of one type. It is included once a type, with
 *   B_TYPE, and B_NAME for the names;
 *   ROWS_1 to ROWS_4, the tallest outer tile of each width, ROWS_DOT and ROWS_WIDE;
 *   IS_NATIVE, which is 1 if B has the type of the sums.
 * It defines outer_<B_NAME> and dot_<B_NAME>. */

FOR_ROWS(ROWS_1, DEFINE_RAGGED, 1)
FOR_ROWS(ROWS_2, DEFINE_RAGGED, 2)
#if TILE_VECTORS == 4
FOR_ROWS(ROWS_3, DEFINE_RAGGED, 3)
FOR_ROWS(ROWS_4, DEFINE_RAGGED, 4)
#endif
FOR_ROWS(TILE_ROWS, DEFINE_WHOLE, full)
#if ROWS_WIDE
FOR_ROWS(ROWS_WIDE, DEFINE_WIDE, wide)
#endif

static void NAME(tile_packing)(TILE_PARAMETERS) {
    outer_tile(p, a, b, c, cols, prefetch, whole_shape(TILE_ROWS, TILE_VECTORS, B_TYPE, true));
}

#if !IS_NATIVE
static void NAME(stream)(const fm_product *p) {
    stream_row(p, B_TYPE);
}
#endif

static const fm_tiling NAME(outer) = {
    .mr = TILE_ROWS,
    .nr = NR,
    .b_type = B_TYPE,
    .runs_strips = true,
    .piece_shift = PIECE_SHIFT,
    .width_shift = LANES_SHIFT,
#if TILE_VECTORS == 4
    .tallest = {ROWS_1, ROWS_2, ROWS_3, ROWS_4},
    .ragged = {{FOR_ROWS(ROWS_1, LIST_TILE, 1)},
               {FOR_ROWS(ROWS_2, LIST_TILE, 2)},
               {FOR_ROWS(ROWS_3, LIST_TILE, 3)},
               {FOR_ROWS(ROWS_4, LIST_TILE, 4)}},
#else
    .tallest = {ROWS_1, ROWS_2},
    .ragged = {{FOR_ROWS(ROWS_1, LIST_TILE, 1)}, {FOR_ROWS(ROWS_2, LIST_TILE, 2)}},
#endif
    .full = {FOR_ROWS(TILE_ROWS, LIST_TILE, full)},
#if ROWS_WIDE
    .wide = {FOR_ROWS(ROWS_WIDE, LIST_TILE, wide)},
    .wide_panels = {WIDE_PANELS(1), WIDE_PANELS(2), WIDE_PANELS(3)},
#endif
    .packing = NAME(tile_packing),
#if IS_NATIVE && TILE_VECTORS == 4
    .shallow = {FOR_ROWS(SHALLOW_STEPS, LIST_SHALLOW, 0)},
    .shallow_steps = SHALLOW_STEPS,
    .shallow_cols = SHALLOW_COLS,
#elif !IS_NATIVE
    .row = NAME(stream),
    .row_cols = NR + 1,
#endif
};

FOR_ROWS(ROWS_DOT, DEFINE_DOT, 1)
FOR_ROWS(ROWS_DOT, DEFINE_DOT, 2)
FOR_ROWS(ROWS_DOT, DEFINE_DOT, 3)
FOR_ROWS(ROWS_DOT, DEFINE_DOT, 4)

static const fm_tiling NAME(dot) = {
    .mr = ROWS_DOT,
    .nr = DOT_COLS,
    .b_type = B_TYPE,
    .piece_shift = PIECE_SHIFT,
    .tallest = {ROWS_DOT, ROWS_DOT, ROWS_DOT, ROWS_DOT},
    .ragged = {{FOR_ROWS(ROWS_DOT, LIST_DOT, 1)},
               {FOR_ROWS(ROWS_DOT, LIST_DOT, 2)},
               {FOR_ROWS(ROWS_DOT, LIST_DOT, 3)},
               {FOR_ROWS(ROWS_DOT, LIST_DOT, 4)}},
    .full = {FOR_ROWS(ROWS_DOT, LIST_DOT, 4)},
};

#undef B_TYPE
#undef B_NAME
