/* NumPy's arrays as the library's operands. */
#ifndef FM_PYTHON_ARRAYS_H
#define FM_PYTHON_ARRAYS_H

#include "numpy_api.h"

#include <fulmen/matrix.h>

/* Refuses a masked array, whose mask would be lost without a word. */
bool check_unmasked(const char *name, PyObject *object);

/* A new reference to the object if it is an array, else to what numpy.asarray makes of it. */
PyArrayObject *as_array(const char *name, PyObject *object);

/* The type of the sums for a floating-point result of `type`, or NPY_NOTYPE if there is none. */
static inline int summed_as(int type) {
    if (type == NPY_FLOAT || type == NPY_DOUBLE || type == NPY_CFLOAT || type == NPY_CDOUBLE)
        return type;
    return type == NPY_HALF ? NPY_FLOAT : NPY_NOTYPE;
}

/* Whether an array of a type that the library has is aligned and in this machine's byte order. */
bool is_native(PyArrayObject *array);

/* Replaces *array with a copy, unless sums of `type` can read it where it lies. */
bool make_readable(PyArrayObject **array, int type);

/* An axis's stride in elements. It is 0 where no step is ever taken. */
int64_t stride_of(PyArrayObject *array, int axis);

/* Two axes of such an array, if it is native. An axis of -1 is one of length 1 that the array
 * lacks. */
fulmen_matrix view_of(PyArrayObject *array, int row_axis, int col_axis);

/* These two compare bounds alone, so they may be true of arrays that only interleave. */
bool may_overlap(PyArrayObject *x, PyArrayObject *y);
bool may_overlap_itself(PyArrayObject *array);

/* The shape as a tuple. */
PyObject *shape_of(PyArrayObject *array);

#endif
