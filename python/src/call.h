/* One call of matmul, with NumPy's rules for its types and shapes. */
#ifndef FM_PYTHON_CALL_H
#define FM_PYTHON_CALL_H

#include "packed.h"

/* The optional arguments that are arrays or go with them. Objects are borrowed, and None if absent.
 */
typedef struct keywords {
    PyObject *out, *bias, *a_zero_point, *b_zero_points, *b_scales;
    double alpha, beta;
} keywords;

typedef struct call {
    PyArrayObject *a, *b, *bias; /* owned; the last two may be NULL */
    const packed_object *packed; /* stands in for b */
    PyArrayObject *out;          /* borrowed, or NULL */
    double alpha, beta;

    bool is_integer; /* the three that follow are for such a product */
    int32_t a_zero_point;
    PyArrayObject *b_zero_points, *b_scales; /* owned, or NULL */

    int result_type, sum_type; /* the latter is that of the library's C */
    int b_ndim;
    const npy_intp *b_dims;
    int batch_ndim, ndim;
    npy_intp *dims; /* the result's, with room for NPY_MAXDIMS */
} call;

/* Checks the arguments and fills a call that has only `dims`. Its operands are then fit for the
 * library. Pass or fail, end_call() must follow. */
bool begin_call(call *call, PyObject *a, PyObject *b, const keywords *given);
void end_call(call *call);

#endif
