/* A tensor's entry is a name, a 32-bit count of dimensions, their 64-bit lengths with the
 * fastest-varying first, a 32-bit type and a 64-bit offset. */
#include "gguf/tensors.h"

#include "base/arith.h"
#include "base/error.h"
#include "gguf/limits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { NO_VIEW = -1 };

typedef struct stored_type {
    char name[12];
    int16_t elements, bytes; /* of a block */
    int16_t view;            /* a fulmen_type, or NO_VIEW */
} stored_type;

/* By their numbers in the file. Those from 31 to 33 are no longer written. */
static const stored_type stored_types[] = {
    [0] = {"F32", 1, 4, FULMEN_F32},
    [1] = {"F16", 1, 2, FULMEN_F16},
    [2] = {"Q4_0", 32, 18, FULMEN_Q4_0},
    [3] = {"Q4_1", 32, 20, FULMEN_Q4_1},
    [6] = {"Q5_0", 32, 22, FULMEN_Q5_0},
    [7] = {"Q5_1", 32, 24, FULMEN_Q5_1},
    [8] = {"Q8_0", 32, 34, FULMEN_Q8_0},
    [9] = {"Q8_1", 32, 36, NO_VIEW},
    [10] = {"Q2_K", 256, 84, FULMEN_Q2_K},
    [11] = {"Q3_K", 256, 110, FULMEN_Q3_K},
    [12] = {"Q4_K", 256, 144, FULMEN_Q4_K},
    [13] = {"Q5_K", 256, 176, FULMEN_Q5_K},
    [14] = {"Q6_K", 256, 210, FULMEN_Q6_K},
    [15] = {"Q8_K", 256, 292, NO_VIEW},
    [16] = {"IQ2_XXS", 256, 66, NO_VIEW},
    [17] = {"IQ2_XS", 256, 74, NO_VIEW},
    [18] = {"IQ3_XXS", 256, 98, NO_VIEW},
    [19] = {"IQ1_S", 256, 50, NO_VIEW},
    [20] = {"IQ4_NL", 32, 18, FULMEN_IQ4_NL},
    [21] = {"IQ3_S", 256, 110, NO_VIEW},
    [22] = {"IQ2_S", 256, 82, NO_VIEW},
    [23] = {"IQ4_XS", 256, 136, FULMEN_IQ4_XS},
    [24] = {"I8", 1, 1, NO_VIEW},
    [25] = {"I16", 1, 2, NO_VIEW},
    [26] = {"I32", 1, 4, NO_VIEW},
    [27] = {"I64", 1, 8, NO_VIEW},
    [28] = {"F64", 1, 8, FULMEN_F64},
    [29] = {"IQ1_M", 256, 56, NO_VIEW},
    [30] = {"BF16", 1, 2, FULMEN_BF16},
    [31] = {"Q4_0_4_4", 32, 18, NO_VIEW},
    [32] = {"Q4_0_4_8", 32, 18, NO_VIEW},
    [33] = {"Q4_0_8_8", 32, 18, NO_VIEW},
    [34] = {"TQ1_0", 256, 54, NO_VIEW},
    [35] = {"TQ2_0", 256, 66, NO_VIEW},
    [39] = {"MXFP4", 32, 17, FULMEN_MXFP4},
    [40] = {"NVFP4", 64, 36, NO_VIEW},
    [41] = {"Q1_0", 128, 18, NO_VIEW},
    [42] = {"Q2_0", 64, 18, NO_VIEW},
    [43] = {"F8_E4M3", 1, 1, NO_VIEW},
};

static fulmen_status read_shape(fm_cursor *in, fm_gguf_tensor *tensor) {
    uint64_t dimensions = 0;
    FM_TRY(fm_cursor_integer(in, 4, &dimensions));
    if (dimensions > FULMEN_GGUF_MAX_DIMENSIONS)
        return FM_DAMAGED(in, "has %" PRIu64 " dimensions, over the limit of %d", dimensions,
                          FULMEN_GGUF_MAX_DIMENSIONS);
    tensor->listed.dimensions = (int)dimensions;
    tensor->rows = tensor->cols = 1;

    uint64_t room = UINT64_C(1) << FM_GGUF_MAX_ELEMENTS_LOG2;
    for (uint64_t i = 0; i < dimensions; i++) {
        uint64_t length = 0;
        FM_TRY(fm_cursor_integer(in, 8, &length));
        if (length > room)
            return FM_DAMAGED(in,
                              "a length of %" PRIu64 " takes it over the limit of 2^%d elements",
                              length, FM_GGUF_MAX_ELEMENTS_LOG2);
        if (length) room /= length; /* a length of zero does not excuse the others */
        tensor->listed.shape[dimensions - 1 - i] = (int64_t)length;
        *(i == 0 ? &tensor->cols : &tensor->rows) *= (int64_t)length;
    }
    return FULMEN_OK;
}

/* A later format's tensor is listed all the same, so that the others can be used. */
static fulmen_status note_unknown_type(const fm_cursor *in, uint32_t code, fm_gguf_tensor *tensor) {
    enum { NAME_BYTES = sizeof "type 4294967295" };
    char *name = fm_cursor_allocate(in, NAME_BYTES, 1);
    if (!name) return FULMEN_OUT_OF_MEMORY;
    (void)snprintf(name, NAME_BYTES, "type %" PRIu32, code);
    tensor->listed.type_name = name;
    tensor->listed.bytes = -1;
    return FULMEN_OK;
}

static fulmen_status read_type(fm_cursor *in, fm_gguf_tensor *tensor) {
    uint64_t code = 0;
    FM_TRY(fm_cursor_integer(in, 4, &code));
    if (code >= FM_COUNT(stored_types) || stored_types[code].elements == 0)
        return note_unknown_type(in, (uint32_t)code, tensor);

    const stored_type *type = &stored_types[code];
    if (tensor->cols % type->elements)
        return FM_DAMAGED(in, "has rows of %" PRId64 " elements, but %s has blocks of %d",
                          tensor->cols, type->name, type->elements);
    tensor->listed.type_name = type->name;
    tensor->listed.bytes = tensor->cols / type->elements * type->bytes * tensor->rows;
    tensor->has_view = type->view != NO_VIEW;
    if (tensor->has_view) tensor->type = (fulmen_type)type->view;
    return FULMEN_OK;
}

static int64_t end_of(const fm_gguf_tensor *tensor) {
    return tensor->offset + fm_max(tensor->listed.bytes, 0);
}

fulmen_status fm_gguf_read_tensors(fm_cursor *in, uint64_t count, fm_gguf_tensors *tensors) {
    enum { SMALLEST_ENTRY = 8 + 1 + 4 + 4 + 8 };
    FM_TRY(fm_cursor_expect(in, count, SMALLEST_ENTRY));
    *tensors = (fm_gguf_tensors){.count = (int64_t)count};
    tensors->list = fm_cursor_allocate(in, count, sizeof *tensors->list);
    if (!tensors->list) return FULMEN_OUT_OF_MEMORY;

    for (fm_gguf_tensor *tensor = tensors->list; tensor < tensors->list + count; tensor++) {
        FM_TRY(fm_cursor_name(in, "tensor"));
        *tensor = (fm_gguf_tensor){.listed.name = in->name};
        FM_TRY(read_shape(in, tensor));
        FM_TRY(read_type(in, tensor));
        uint64_t offset = 0;
        FM_TRY(fm_cursor_integer(in, 8, &offset));
        if (offset > INT64_MAX / 2)
            return FM_DAMAGED(in, "has offset %" PRIu64 ", beyond any file", offset);
        tensor->offset = (int64_t)offset;
        tensors->extent = fm_max(tensors->extent, end_of(tensor));
    }
    in->name = NULL;
    return FULMEN_OK;
}

typedef struct span {
    int64_t start, end;
    const char *name;
} span;

static int compare_starts(const void *x, const void *y) {
    int64_t first = ((const span *)x)->start, second = ((const span *)y)->start;
    return (first > second) - (first < second);
}

/* No writer lets tensors share bytes, so an overlap means a wrong offset, shape or type. */
static fulmen_status check_overlap(const fm_cursor *in, const fm_gguf_tensors *tensors) {
    span *spans = fm_cursor_allocate(in, (uint64_t)tensors->count, sizeof *spans);
    if (!spans) return FULMEN_OUT_OF_MEMORY;
    size_t count = 0;
    for (int64_t i = 0; i < tensors->count; i++) {
        const fm_gguf_tensor *tensor = &tensors->list[i];
        if (tensor->listed.bytes > 0)
            spans[count++] = (span){tensor->offset, end_of(tensor), tensor->listed.name};
    }
    qsort(spans, count, sizeof *spans, compare_starts);
    for (size_t i = 1; i < count; i++) {
        if (spans[i].start < spans[i - 1].end)
            return FM_DAMAGED(in, "tensors %s and %s overlap", fm_quote(spans[i - 1].name).text,
                              fm_quote(spans[i].name).text);
    }
    return FULMEN_OK;
}

fulmen_status fm_gguf_place_tensors(fm_cursor *in, int64_t alignment, fm_gguf_tensors *tensors) {
    if (tensors->count == 0) return FULMEN_OK; /* such a file need not be padded */
    int64_t start = fm_align(in->at, alignment);
    if (start + tensors->extent > in->size)
        return FM_DAMAGED(
            in, "truncated: its tensors need a file of %" PRId64 " bytes, but it has %" PRId64,
            start + tensors->extent, in->size);
    for (int64_t i = 0; i < tensors->count; i++) {
        fm_gguf_tensor *tensor = &tensors->list[i];
        in->name = tensor->listed.name;
        if (tensor->offset % alignment)
            return FM_DAMAGED(in, "has offset %" PRId64 ", but the alignment is %" PRId64,
                              tensor->offset, alignment);
        tensor->listed.data = in->data + start + tensor->offset;
    }
    in->name = NULL;
    return check_overlap(in, tensors);
}
