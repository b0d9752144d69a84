#include "quantize.h"

#include "arrays.h"
#include "errors.h"

#include <fulmen/gemm.h>

enum { BLOCK = 32, Q8_0_BYTES = 34, Q4_0_BYTES = 18 };

bool read_block_type(const char *name, PyObject *given, fulmen_type *type) {
    const choice types = {name, "'Q8_0' or 'Q4_0'", {"Q8_0", "Q4_0"}};
    int number = 0;
    if (!read_choice(&types, given, &number)) return false;
    *type = number == 1 ? FULMEN_Q8_0 : FULMEN_Q4_0;
    return number || REFUSE(PyExc_TypeError, "%s is None; it must be %s", name, types.listing);
}

/* x is dense float32. */
static PyArrayObject *encode(PyArrayObject *x, fulmen_type type) {
    npy_intp dims[NPY_MAXDIMS];
    const int last = PyArray_NDIM(x) - 1;
    for (int axis = 0; axis < last; axis++)
        dims[axis] = PyArray_DIM(x, axis);
    dims[last] = PyArray_DIM(x, last) / BLOCK * (type == FULMEN_Q8_0 ? Q8_0_BYTES : Q4_0_BYTES);
    PyArrayObject *blocks = (PyArrayObject *)PyArray_SimpleNew(last + 1, dims, NPY_UINT8);
    if (!blocks) return NULL;
    const int64_t count = PyArray_SIZE(x);
    PyThreadState *state = PyEval_SaveThread();
    const fulmen_status status =
        fulmen_quantize(count, PyArray_DATA(x), type, PyArray_DATA(blocks));
    PyEval_RestoreThread(state);
    if (status == FULMEN_OK) return blocks;
    Py_DECREF(blocks);
    return (PyArrayObject *)raise_status(status);
}

static bool check_values(const char *name, const char *what, PyArrayObject *x) {
    if (!PyArray_ISFLOAT(x))
        return REFUSE(PyExc_TypeError, "%s is %S; only floats can be quantized", name,
                      PyArray_DESCR(x));
    const npy_intp length = PyArray_NDIM(x) ? PyArray_DIM(x, PyArray_NDIM(x) - 1) : 1;
    return length % BLOCK == 0 ||
           REFUSE(PyExc_ValueError, "%s has %zd %s; that must be a multiple of %d", name,
                  (Py_ssize_t)length, what, BLOCK);
}

PyArrayObject *new_blocks(const char *name, const char *what, PyArrayObject *x, fulmen_type type) {
    if (!check_values(name, what, x)) return NULL;
    PyArrayObject *dense = (PyArrayObject *)PyArray_FromArray(
        x, PyArray_DescrFromType(NPY_FLOAT), NPY_ARRAY_IN_ARRAY | NPY_ARRAY_FORCECAST);
    PyArrayObject *blocks = dense ? encode(dense, type) : NULL;
    Py_XDECREF(dense);
    return blocks;
}

PyObject *quantize_array(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *names) {
    static char *keywords[] = {"", "type", NULL};
    PyObject *object = NULL, *word = NULL;
    fulmen_type type = FULMEN_Q8_0;
    if (!PyArg_ParseTupleAndKeywords(arguments, names, "OO:quantize", keywords, &object, &word) ||
        !read_block_type("type", word, &type))
        return NULL;
    PyArrayObject *x = as_array("x", object);
    PyArrayObject *blocks = x ? new_blocks("x", "values along its last axis", x, type) : NULL;
    Py_XDECREF(x);
    return (PyObject *)blocks;
}
