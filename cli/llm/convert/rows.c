/* The copying half of tensors.h. */
#include "llm/convert/tensors.h"
#include "llm/failure.h"

#include <fulmen/gemm.h>

#include <math.h>
#include <stdlib.h>

enum { ELEMENTS_AT_ONCE = 1 << 18 };

static int64_t source_row(const planned_tensor *t, int64_t row) {
    const int64_t half = t->period / 2, in_head = row % t->period;
    if (t->order == SAME_ROWS) return row;
    if (t->order == PAIRED_ROWS) return row - in_head + in_head % 2 * half + in_head / 2;
    return row / half * t->period + row % half + (t->order == SECOND_HALF ? half : 0);
}

static bool gather_rows(const planned_tensor *t, int64_t first, int64_t rows, char *data) {
    const int64_t step = t->order == SAME_ROWS ? rows : 1,
                  row_bytes = stored_bytes(t->source.type, t->source.cols);
    for (int64_t i = 0; i < rows; i += step)
        if (!read_rows(&t->source, source_row(t, first + i), step, data + i * row_bytes))
            return false;
    return true;
}

/* A product with 1 is how the library widens its floating types. */
static bool widen(int64_t count, const void *from, fulmen_type type, float *to) {
    const float one = 1;
    const fulmen_matrix a = fulmen_dense(&one, FULMEN_F32, 1, 1),
                        b = fulmen_dense(from, type, 1, count),
                        c = fulmen_dense(to, FULMEN_F32, 1, count);
    const fulmen_options options = {
        .size = sizeof options, .threads = 1, .backend = FULMEN_BACKEND_CPU};
    return succeeded(fulmen_matmul(1, &a, &b, 0, &c, &options));
}

/* Rounds a number within the type's range to the nearest, and a tie to the even one. */
static uint16_t narrow(float value, fulmen_type type) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    if (type == FULMEN_BF16) return (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
    const uint32_t sign = bits >> 16 & 0x8000, size = bits & 0x7fffffff,
                   bias_gap = (127 - 15) << 10;
    if (fabsf(value) < 0x1p-14F) return (uint16_t)(sign | (uint32_t)lrintf(fabsf(value) * 0x1p24F));
    return (uint16_t)(sign | (((size + 0xfff + (size >> 13 & 1)) >> 13) - bias_gap));
}

/* Turns the source's values in `data` into the stored ones. */
static bool encode(const planned_tensor *t, int64_t count, void *data, float *floats) {
    const float limit = t->type == FULMEN_F16 ? 65520 : INFINITY;
    if (!widen(count, data, t->source.type, floats)) return false;
    for (int64_t i = 0; i < count; i++)
        if (!(fabsf(floats[i]) < limit))
            return FAIL("the tensor %s holds %g, which cannot be stored%s", t->name, floats[i],
                        isfinite(floats[i]) ? " in f16; choose bf16" : "");
    if (t->type == FULMEN_Q8_0 || t->type == FULMEN_Q4_0)
        return succeeded(fulmen_quantize(count, floats, t->type, data));
    if (t->type == FULMEN_F32) memcpy(data, floats, (size_t)count * sizeof *floats);
    for (int64_t i = 0; t->type != FULMEN_F32 && i < count; i++)
        ((uint16_t *)data)[i] = narrow(floats[i], t->type);
    return true;
}

bool write_tensor(const planned_tensor *t, output *out) {
    const int64_t cols = t->source.cols, rows = t->source.rows / (t->order >= FIRST_HALF ? 2 : 1),
                  step = 1 + ELEMENTS_AT_ONCE / cols;
    float *floats = malloc(2 * (size_t)(step * cols) * sizeof *floats);
    if (!floats) return FAIL("out of memory");
    char *data = (char *)(floats + step * cols);
    bool done = true;
    for (int64_t first = 0; done && first < rows; first += step) {
        const int64_t now = rows - first < step ? rows - first : step;
        done = gather_rows(t, first, now, data) && encode(t, now * cols, data, floats) &&
               output_write(out, data, (size_t)stored_bytes(t->type, now * cols));
    }
    free(floats);
    return done && write_padding(out, (uint64_t)stored_bytes(t->type, rows * cols));
}
