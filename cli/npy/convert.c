#include "npy/array.h"

#include "report.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static float half_to_float(uint16_t bits) {
    int exponent = bits >> 10 & 0x1f;
    int fraction = bits & 0x3ff;
    float magnitude = 0;
    if (exponent == 0x1f) {
        magnitude = fraction ? NAN : INFINITY;
    } else if (exponent == 0) {
        magnitude = (float)fraction * 0x1p-24F;
    } else {
        magnitude = (float)(0x400 + fraction) * (float)(1 << exponent) * 0x1p-25F;
    }
    return bits & 0x8000 ? -magnitude : magnitude;
}

static long double element(const void *data, npy_type type, size_t i) {
    switch (type) {
    case NPY_BOOL: return ((const uint8_t *)data)[i] != 0;
    case NPY_I8: return ((const int8_t *)data)[i];
    case NPY_I16: return ((const int16_t *)data)[i];
    case NPY_I32: return ((const int32_t *)data)[i];
    case NPY_I64: return (long double)((const int64_t *)data)[i];
    case NPY_U8: return ((const uint8_t *)data)[i];
    case NPY_U16: return ((const uint16_t *)data)[i];
    case NPY_U32: return ((const uint32_t *)data)[i];
    case NPY_U64: return (long double)((const uint64_t *)data)[i];
    case NPY_F16: return half_to_float(((const uint16_t *)data)[i]);
    case NPY_F32: return ((const float *)data)[i];
    case NPY_F64: return ((const double *)data)[i];
    case NPY_LONG_DOUBLE: break;
    }
    return ((const long double *)data)[i];
}

/* Stores element i of `from` in `to`, rounded once. Returns whether that changed its value. */
static bool convert_element(const npy_array *from, const npy_array *to, size_t i) {
    const long double value = element(from->data, from->header.type, i);
    if (to->header.type == NPY_F32) {
        ((float *)to->data)[i] = (float)value;
        return (float)value != value && !isnan(value);
    }
    ((double *)to->data)[i] = (double)value;
    return (double)value != value && !isnan(value);
}

/* The same for 64-bit integers, which long double cannot hold where it is no wider than double. */
static bool convert_wide_integer(const npy_array *from, const npy_array *to, size_t i) {
    const uint64_t bits = ((const uint64_t *)from->data)[i];
    const bool is_negative = from->header.type == NPY_I64 && bits >> 63;
    const uint64_t size = is_negative ? -bits : bits;
    const bool is_f32 = to->header.type == NPY_F32;
    if (is_f32)
        ((float *)to->data)[i] = is_negative ? -(float)size : (float)size;
    else
        ((double *)to->data)[i] = is_negative ? -(double)size : (double)size;
    return size && size >> __builtin_ctzll(size) >> (is_f32 ? FLT_MANT_DIG : DBL_MANT_DIG);
}

bool npy_convert(npy_array *array, npy_type type) {
    if (array->header.type == type) return true;
    npy_array result = *array;
    result.header.type = type;
    if (!npy_allocate(&result)) return false;

    size_t count = npy_element_count(&array->header);
    size_t changed = 0;
    const bool is_wide = array->header.type == NPY_I64 || array->header.type == NPY_U64;
    for (size_t i = 0; i < count; i++)
        changed +=
            is_wide ? convert_wide_integer(array, &result, i) : convert_element(array, &result, i);
    if (changed) {
        report_warning("%s: converting %s to %s loses precision in %zu of %zu values", array->path,
                       npy_type_name(array->header.type), npy_type_name(type), changed, count);
    }
    free(array->data);
    *array = result;
    return true;
}
