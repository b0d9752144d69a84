#include "api/check.h"

#include "base/arith.h"
#include "base/error.h"

#include <inttypes.h>

enum { LARGEST_STRUCT = 4096 };

/* No stride or span in bytes may exceed the first, and no side the second, which leaves the engine
 * room to round up. Where addresses have 32 bits, the stride of a packed column must fit in them.
 */
#if PTRDIFF_MAX > INT32_MAX
#define SPAN_BITS "56"
#define SIDE_BITS "56"
#define LARGEST (INT64_C(1) << 56)
#define LONGEST_SIDE LARGEST
#else
#define SPAN_BITS "31"
#define SIDE_BITS "27"
#define LARGEST ((int64_t)PTRDIFF_MAX)
#define LONGEST_SIDE (INT64_C(1) << 27)
#endif

static fulmen_status read_size(const char *name, const void *from, size_t *size) {
    memcpy(size, from, sizeof *size);
    if (*size >= sizeof *size && *size <= LARGEST_STRUCT) return FULMEN_OK;
    return FM_INVALID("%s.size is %zu; set it to the size of the struct", name, *size);
}

fulmen_status fm_read_struct(const char *name, void *to, size_t size, const void *from) {
    size_t given = 0;
    if (from) FM_TRY(read_size(name, from, &given));
    for (size_t at = size; at < given; at++)
        if (((const char *)from)[at])
            return FM_FAIL(FULMEN_UNSUPPORTED,
                           "%s.size is %zu, and a field at byte %zu is set; Fulmen " FULMEN_VERSION
                           " knows only the first %zu bytes",
                           name, given, at, size);
    if (given < size) memset(to, 0, size);
    if (given) memcpy(to, from, given < size ? given : size);
    return FULMEN_OK;
}

fulmen_status fm_write_struct(const char *name, void *to, const void *from, size_t size) {
    size_t given = 0;
    if (!to) return FM_INVALID("%s is NULL", name);
    FM_TRY(read_size(name, to, &given));
    memset(to, 0, given);
    memcpy(to, from, given < size ? given : size);
    memcpy(to, &given, sizeof given);
    return FULMEN_OK;
}

fulmen_status fm_check_range(const char *name, int64_t value, int64_t most) {
    if (value >= 0 && value <= most) return FULMEN_OK;
    return FM_INVALID("%s is %" PRId64 "; it must be from 0 to %" PRId64, name, value, most);
}

/* Adds the bytes that `count` steps of `stride` cover. */
static bool add_span(int64_t *bytes, int64_t count, int64_t stride, fulmen_type type) {
    if (count <= 1) return true;
    return stride >= -LARGEST && stride <= LARGEST &&
           fm_add_product(bytes, count - 1, fm_abs(stride) * fm_size_of(type)) && *bytes <= LARGEST;
}

static bool add_view_span(int64_t *bytes, const fulmen_matrix *x) {
    return add_span(bytes, x->rows, x->row_stride, x->type) &&
           add_span(bytes, x->cols, x->col_stride, x->type);
}

/* The engine takes quantized operands only with their blocks along k. */
static fulmen_status check_blocks(const char *name, const fulmen_matrix *x) {
    const char *type = fm_types[x->type].name;
    const int64_t length = fm_block_length(x->type);
    if (strcmp(name, "b") != 0)
        return FM_FAIL(FULMEN_UNSUPPORTED,
                       "%s.type is %s, but only b may be quantized; for W times x, multiply the "
                       "transposes, x by W",
                       name, type);
    if (x->row_stride != 1)
        return FM_FAIL(
            FULMEN_UNSUPPORTED,
            "b.row_stride is %" PRId64
            "; the blocks of a %s b must run along k, as in the transpose of a GGUF tensor",
            x->row_stride, type);
    if (x->rows % length || (x->cols > 1 && x->col_stride % length))
        return FM_INVALID("b.rows is %" PRId64 " and b.col_stride is %" PRId64
                          "; both must be multiples of %s's %" PRId64 " elements a block",
                          x->rows, x->col_stride, type, length);
    return FULMEN_OK;
}

fulmen_status fm_check_view(const char *name, const fulmen_matrix *x, bool is_accessed) {
    if (!fm_is_type(x->type)) return FM_INVALID("%s.type is %d, which is no type", name, x->type);
    if (x->rows < 0 || x->cols < 0 || x->rows > LONGEST_SIDE || x->cols > LONGEST_SIDE)
        return FM_INVALID("%s is %" PRId64 "x%" PRId64
                          "; rows and cols must be from 0 to 2^" SIDE_BITS,
                          name, x->rows, x->cols);
    if (fm_is_quantized(x->type)) FM_TRY(check_blocks(name, x));
    int64_t bytes = 0;
    if (!add_view_span(&bytes, x))
        return FM_INVALID("%s is too large: %" PRId64 "x%" PRId64 " with row_stride %" PRId64
                          " and col_stride %" PRId64 " spans more than 2^" SPAN_BITS " bytes",
                          name, x->rows, x->cols, x->row_stride, x->col_stride);
    if (!is_accessed) return FULMEN_OK;
    if (!x->data) return FM_INVALID("%s.data is NULL", name);
    if ((uintptr_t)x->data & (uintptr_t)(fm_alignment_of(x->type) - 1))
        return FM_INVALID("%s.data is %p, which is not aligned for %s", name, x->data,
                          fm_types[x->type].name);
    return FULMEN_OK;
}

fulmen_status fm_check_batch_stride(const char *name, const fulmen_matrix *view, int64_t count,
                                    int64_t stride, ptrdiff_t *bytes) {
    int64_t span = 0;
    if (!add_view_span(&span, view) || !add_span(&span, count, stride, view->type))
        return FM_INVALID("options.%s is %" PRId64 ", so a batch of %" PRId64
                          " spans more than 2^" SPAN_BITS " bytes",
                          name, stride, count);
    const int64_t length = fm_block_length(view->type);
    if (stride % length)
        return FM_INVALID("options.%s is %" PRId64 "; it must be a multiple of %s's %" PRId64
                          " elements a block",
                          name, stride, fm_types[view->type].name, length);
    *bytes = stride / length * fm_size_of(view->type);
    return FULMEN_OK;
}

typedef struct axis {
    const char *name;
    int64_t count, stride;
} axis;

static void order_axes(axis *x, axis *y) {
    if (x->count > 1 && (y->count <= 1 || fm_abs(x->stride) > fm_abs(y->stride))) {
        axis was_x = *x;
        *x = *y, *y = was_x;
    }
}

/* Each stride must clear all that the smaller ones span, as it does in any slice of an array. */
fulmen_status fm_check_output(const fulmen_matrix *c, int64_t batch, int64_t batch_stride) {
    axis axes[] = {{"c.col_stride", c->cols, c->col_stride},
                   {"c.row_stride", c->rows, c->row_stride},
                   {"options.batch_stride_c", batch, batch_stride}};
    order_axes(&axes[0], &axes[1]), order_axes(&axes[1], &axes[2]), order_axes(&axes[0], &axes[1]);
    int64_t span = 1;
    for (const axis *x = axes; x < axes + FM_COUNT(axes); x++) {
        if (x->count <= 1) continue;
        if (fm_abs(x->stride) < span)
            return FM_INVALID("%s is %" PRId64
                              ", so elements of c overlap; it must be at least %" PRId64,
                              x->name, x->stride, span);
        span += (x->count - 1) * fm_abs(x->stride);
    }
    return FULMEN_OK;
}

/* A view's memory, as `count` runs of `width` bytes that start `stride` apart. */
typedef struct footprint {
    int64_t first, width, stride, count;
    bool is_exact; /* no run has gaps */
} footprint;

static footprint footprint_of(const fulmen_matrix *x) {
    int64_t size = fm_size_of(x->type);
    axis inner = {NULL, x->cols, x->cols > 1 ? x->col_stride * size : 0};
    axis outer = {NULL, x->rows, x->rows > 1 ? x->row_stride * size : 0};
    order_axes(&inner, &outer);
    int64_t across = (inner.count - 1) * inner.stride, down = (outer.count - 1) * outer.stride;
    return (footprint){(intptr_t)x->data + fm_min(across, 0) + fm_min(down, 0),
                       fm_abs(across) + size, fm_abs(outer.stride), outer.count,
                       fm_abs(inner.stride) <= size};
}

static int64_t end_of(const footprint *x) {
    return x->first + (x->count - 1) * x->stride + x->width;
}

static bool meets_run(const footprint *x, int64_t first, int64_t width) {
    int64_t last = first + width - 1;
    if (last < x->first) return false;
    int64_t nearest = x->stride ? fm_min((last - x->first) / x->stride, x->count - 1) : 0;
    return x->first + nearest * x->stride + x->width > first;
}

fulmen_status fm_check_apart(const char *name, const fulmen_matrix *input, const fulmen_matrix *c) {
    const fulmen_matrix blocks = fm_in_blocks(input);
    footprint read = footprint_of(&blocks), written = footprint_of(c);
    if (end_of(&read) <= written.first || end_of(&written) <= read.first) return FULMEN_OK;
    bool overlaps = input->data == c->data;
    for (int64_t i = 0; read.is_exact && written.is_exact && !overlaps && i < written.count; i++)
        overlaps = meets_run(&read, written.first + i * written.stride, written.width);
    return overlaps
               ? FM_INVALID("c overlaps %s; the output must not share memory with an input", name)
               : FULMEN_OK;
}
