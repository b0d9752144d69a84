#include "arrays.h"

#include "errors.h"

#include <stdlib.h>

bool check_unmasked(const char *name, PyObject *object) {
    if (PyArray_CheckExact(object) || !PyArray_Check(object)) return true;
    PyObject *module = PyImport_ImportModule("numpy.ma");
    PyObject *masked = module ? PyObject_GetAttrString(module, "MaskedArray") : NULL;
    const int is_masked = masked ? PyObject_IsInstance(object, masked) : -1;
    Py_XDECREF(masked);
    Py_XDECREF(module);
    if (is_masked <= 0) return is_masked == 0;
    return REFUSE(PyExc_TypeError, "%s is a masked array; pass its .filled() or its .data", name);
}

PyArrayObject *as_array(const char *name, PyObject *object) {
    if (PyArray_CheckExact(object)) return (PyArrayObject *)Py_NewRef(object);
    if (!check_unmasked(name, object)) return NULL;
    return (PyArrayObject *)PyArray_FromAny(object, NULL, 0, 0, NPY_ARRAY_ENSUREARRAY, NULL);
}

static int log2_size_of(PyArrayObject *array) {
    const int type = PyArray_TYPE(array);
    if (type == NPY_FLOAT || type == NPY_INT32) return 2;
    if (type == NPY_DOUBLE || type == NPY_CFLOAT) return 3;
    return type == NPY_CDOUBLE ? 4 : type == NPY_HALF ? 1 : 0;
}

static fulmen_type type_of(PyArrayObject *array) {
    switch (PyArray_TYPE(array)) {
    case NPY_FLOAT: return FULMEN_F32;
    case NPY_DOUBLE: return FULMEN_F64;
    case NPY_CFLOAT: return FULMEN_CF32;
    case NPY_CDOUBLE: return FULMEN_CF64;
    case NPY_HALF: return FULMEN_F16;
    case NPY_UINT8: return FULMEN_U8;
    case NPY_INT8: return FULMEN_S8;
    default: return FULMEN_S32;
    }
}

bool is_native(PyArrayObject *array) {
    uintptr_t bits = (uintptr_t)PyArray_DATA(array);
    for (int axis = 0; axis < PyArray_NDIM(array); axis++)
        if (PyArray_DIM(array, axis) > 1) bits |= (uintptr_t)PyArray_STRIDE(array, axis);
    return !(bits & ((1U << log2_size_of(array)) - 1)) && PyArray_ISNOTSWAPPED(array);
}

bool make_readable(PyArrayObject **array, int type) {
    const bool is_summable = summed_as(PyArray_TYPE(*array)) == type;
    if (is_summable && is_native(*array)) return true;
    PyArray_Descr *wanted = PyArray_DescrFromType(is_summable ? PyArray_TYPE(*array) : type);
    PyObject *copy = PyArray_FromArray(*array, wanted, NPY_ARRAY_ENSURECOPY | NPY_ARRAY_FORCECAST);
    if (!copy) return false;
    Py_SETREF(*array, (PyArrayObject *)copy);
    return true;
}

int64_t stride_of(PyArrayObject *array, int axis) {
    if (axis < 0 || PyArray_DIM(array, axis) <= 1) return 0;
    return PyArray_STRIDE(array, axis) >> log2_size_of(array);
}

fulmen_matrix view_of(PyArrayObject *array, int row_axis, int col_axis) {
    /* A side of 1 keeps the stride of a dense matrix, which the library's short ways look for. */
    fulmen_matrix view = fulmen_dense(PyArray_DATA(array), type_of(array),
                                      row_axis < 0 ? 1 : PyArray_DIM(array, row_axis),
                                      col_axis < 0 ? 1 : PyArray_DIM(array, col_axis));
    if (view.rows > 1) view.row_stride = stride_of(array, row_axis);
    if (view.cols > 1) view.col_stride = stride_of(array, col_axis);
    return view;
}

typedef struct bounds {
    uintptr_t first, end;
} bounds;

static uintptr_t span_of(PyArrayObject *array, int axis) {
    return (uintptr_t)llabs(PyArray_STRIDE(array, axis)) *
           (uintptr_t)(PyArray_DIM(array, axis) - 1);
}

static bounds bounds_of(PyArrayObject *array) {
    const uintptr_t data = (uintptr_t)PyArray_DATA(array);
    bounds bytes = {data, data + (1U << log2_size_of(array))};
    for (int axis = 0; axis < PyArray_NDIM(array); axis++) {
        if (PyArray_DIM(array, axis) == 0) return (bounds){0, 0};
        if (PyArray_STRIDE(array, axis) < 0)
            bytes.first -= span_of(array, axis);
        else
            bytes.end += span_of(array, axis);
    }
    return bytes;
}

bool may_overlap(PyArrayObject *x, PyArrayObject *y) {
    const bounds of_x = bounds_of(x), of_y = bounds_of(y);
    return of_x.first < of_y.end && of_y.first < of_x.end;
}

/* The library's rule for C: each stride must clear all that the smaller ones span. */
bool may_overlap_itself(PyArrayObject *array) {
    if (PyArray_IS_C_CONTIGUOUS(array)) return false;
    for (int axis = 0; axis < PyArray_NDIM(array); axis++) {
        if (PyArray_DIM(array, axis) <= 1) continue;
        const long long stride = llabs(PyArray_STRIDE(array, axis));
        uintptr_t below = 0;
        for (int other = 0; other < PyArray_NDIM(array); other++)
            if (other != axis && llabs(PyArray_STRIDE(array, other)) <= stride)
                below += span_of(array, other);
        if ((uintptr_t)stride <= below) return true;
    }
    return false;
}

PyObject *shape_of(PyArrayObject *array) {
    return PyArray_IntTupleFromIntp(PyArray_NDIM(array), PyArray_DIMS(array));
}
