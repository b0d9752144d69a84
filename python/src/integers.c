#include "integers.h"

#include "arrays.h"
#include "errors.h"

bool choose_integer_types(call *call, const keywords *given) {
    const int a = PyArray_TYPE(call->a);
    if ((a != NPY_UINT8 && a != NPY_INT8) ||
        (call->packed ? call->packed->type != NPY_INT32 : PyArray_TYPE(call->b) != NPY_INT8))
        return false;
    call->is_integer = true;
    call->result_type = call->sum_type = given->b_scales == Py_None ? NPY_INT32 : NPY_FLOAT;
    return true;
}

static PyArrayObject *as_dense(PyArrayObject *array, int type) {
    return (PyArrayObject *)PyArray_FromArray(array, PyArray_DescrFromType(type),
                                              NPY_ARRAY_IN_ARRAY | NPY_ARRAY_FORCECAST);
}

/* Whether the cast that made `narrow` kept every value; -1 after an exception. */
static int is_unchanged(PyArrayObject *array, PyArrayObject *narrow) {
    PyObject *differs = PyObject_RichCompare((PyObject *)array, (PyObject *)narrow, Py_NE);
    PyObject *any = differs ? PyObject_CallMethod(differs, "any", NULL) : NULL;
    const int result = any ? PyObject_Not(any) : -1;
    Py_XDECREF(any);
    Py_XDECREF(differs);
    return result;
}

PyArrayObject *as_integers(const char *name, PyArrayObject *array, int type) {
    if (!PyArray_ISINTEGER(array) && PyArray_SIZE(array)) {
        PyErr_Format(PyExc_TypeError, "%s is %S; in this product it must be of an integer type",
                     name, PyArray_DESCR(array));
        return NULL;
    }
    PyArrayObject *narrow = as_dense(array, type);
    const int fits = !narrow || PyArray_TYPE(array) == type ? 1 : is_unchanged(array, narrow);
    if (fits > 0) return narrow;
    if (!fits)
        PyErr_Format(PyExc_ValueError, "%s has a value outside the range of %S", name,
                     PyArray_DESCR(narrow));
    Py_DECREF(narrow);
    return NULL;
}

static PyArrayObject *as_floats(const char *name, PyArrayObject *array) {
    if (PyArray_ISFLOAT(array) || PyArray_ISINTEGER(array)) return as_dense(array, NPY_FLOAT);
    PyErr_Format(PyExc_TypeError, "%s is %S, which does not convert to float32", name,
                 PyArray_DESCR(array));
    return NULL;
}

/* Sets *values to one value for each column of b. A scalar stands for all of them. */
static bool read_columns(const call *call, const char *name, PyObject *given, int type,
                         PyArrayObject **values) {
    if (given == Py_None) return true;
    PyArrayObject *array = as_array(name, given);
    if (!array) return false;
    *values = type == NPY_FLOAT ? as_floats(name, array) : as_integers(name, array, type);
    Py_DECREF(array);
    if (!*values) return false;
    npy_intp cols = call->b_ndim > 1 ? call->b_dims[call->b_ndim - 1] : 1;
    if (PyArray_NDIM(*values) == 1 && PyArray_DIM(*values, 0) == cols) return true;
    if (PyArray_NDIM(*values))
        return REFUSE(PyExc_ValueError,
                      "%s must be a scalar or have shape (%zd,), as b's columns do", name,
                      (Py_ssize_t)cols);
    PyArrayObject *scalar = *values;
    *values = (PyArrayObject *)PyArray_SimpleNew(1, &cols, type);
    const bool is_filled = *values && PyArray_CopyInto(*values, scalar) == 0;
    Py_DECREF(scalar);
    return is_filled;
}

static bool read_a_zero_point(call *call, PyObject *given) {
    if (given == Py_None) return true;
    const int least = PyArray_TYPE(call->a) == NPY_INT8 ? INT8_MIN : 0, most = least + UINT8_MAX;
    const bool is_integer = PyIndex_Check(given);
    const Py_ssize_t value = is_integer ? PyNumber_AsSsize_t(given, NULL) : 0;
    if (value == -1 && PyErr_Occurred()) return false;
    if (!is_integer || value < least || value > most)
        return REFUSE(is_integer ? PyExc_ValueError : PyExc_TypeError,
                      "a_zero_point is %.80R; for %S it must be an integer from %d to %d", given,
                      PyArray_DESCR(call->a), least, most);
    call->a_zero_point = (int32_t)value;
    return true;
}

bool read_integer_keywords(call *call, const keywords *given) {
    if (!call->is_integer) {
        const char *name = given->a_zero_point != Py_None    ? "a_zero_point"
                           : given->b_zero_points != Py_None ? "b_zero_points"
                           : given->b_scales != Py_None      ? "b_scales"
                                                             : NULL;
        return !name || REFUSE(PyExc_TypeError, "%s needs a of uint8 or int8, and b of int8", name);
    }
    /* The library would have to swap the operands, which it cannot do with integers. */
    if (call->bias && call->b_ndim == 1 && PyArray_NDIM(call->a) > 1)
        return REFUSE(PyExc_ValueError, "b is a vector of integers, so there can be no bias along "
                                        "a's rows; add it to the result");
    return read_a_zero_point(call, given->a_zero_point) &&
           read_columns(call, "b_zero_points", given->b_zero_points, NPY_INT8,
                        &call->b_zero_points) &&
           read_columns(call, "b_scales", given->b_scales, NPY_FLOAT, &call->b_scales);
}
