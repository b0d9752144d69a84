#include "call.h"

#include "arrays.h"
#include "errors.h"
#include "integers.h"

static bool read_operands(call *call, PyObject *a, PyObject *b, PyObject *bias) {
    if (Py_IS_TYPE(a, &packed_type))
        return REFUSE(PyExc_TypeError, "a is prepacked; only b, the right operand, may be");
    call->a = as_array("a", a);
    if (!call->a) return false;
    if (Py_IS_TYPE(b, &packed_type))
        call->packed = (const packed_object *)b;
    else
        call->b = as_array("b", b);
    if (!call->b && !call->packed) return false;
    if (bias == Py_None) return true;
    call->bias = as_array("bias", bias);
    return call->bias != NULL;
}

static bool can_cast(PyArray_Descr *from, int type, NPY_CASTING casting) {
    if (from->type_num == type) return true;
    PyArray_Descr *to = PyArray_DescrFromType(type);
    const bool can = PyArray_CanCastTypeTo(from, to, casting);
    Py_DECREF(to);
    return can;
}

static const char *name_of(int sum_type) {
    if (PyTypeNum_ISCOMPLEX(sum_type)) return sum_type == NPY_CFLOAT ? "complex64" : "complex128";
    return sum_type == NPY_FLOAT ? "float32" : "float64";
}

static bool choose_type(call *call, const keywords *given) {
    if (choose_integer_types(call, given)) return true;
    PyArray_Descr *a = PyArray_DESCR(call->a);
    if (call->packed && call->packed->type == NPY_INT32)
        return REFUSE(PyExc_TypeError,
                      "a is %S, but these weights are int8, and take uint8 or int8", a);
    if (call->packed) {
        call->result_type = call->sum_type = call->packed->type;
        return can_cast(a, call->sum_type, NPY_SAFE_CASTING) ||
               REFUSE(PyExc_TypeError,
                      "a is %S, but these weights multiply in %s; convert it with astype()", a,
                      name_of(call->sum_type));
    }
    PyArray_Descr *b = PyArray_DESCR(call->b);
    call->result_type = a->type_num;
    if (a->type_num != b->type_num) {
        PyArray_Descr *common = PyArray_PromoteTypes(a, b);
        if (!common) return false;
        call->result_type = common->type_num;
        Py_DECREF(common);
    }
    call->sum_type = summed_as(call->result_type);
    return call->sum_type != NPY_NOTYPE ||
           REFUSE(PyExc_TypeError,
                  "a is %S and b is %S, but Fulmen's products are float16, float32, float64, "
                  "complex64 or complex128, or uint8 or int8 times int8; convert with astype(), or "
                  "use numpy.matmul",
                  a, b);
}

static bool read_out(call *call, PyObject *out) {
    if (!PyArray_Check(out))
        return REFUSE(PyExc_TypeError, "out must be a NumPy array, not %s", Py_TYPE(out)->tp_name);
    call->out = (PyArrayObject *)out;
    if (!check_unmasked("out", out) || PyArray_FailUnlessWriteable(call->out, "out") < 0)
        return false;
    if (call->beta != 0 && !can_cast(PyArray_DESCR(call->out), call->sum_type, NPY_SAFE_CASTING))
        return REFUSE(PyExc_TypeError,
                      "out is %S, and beta would round its values to the type of the product",
                      PyArray_DESCR(call->out));
    if (PyTypeNum_ISCOMPLEX(call->sum_type) && !PyArray_ISCOMPLEX(call->out))
        return REFUSE(PyExc_TypeError, "out is %S, but the product is complex",
                      PyArray_DESCR(call->out));
    if (call->sum_type == NPY_INT32)
        return PyArray_CanCastSafely(NPY_INT32, PyArray_TYPE(call->out)) ||
               REFUSE(PyExc_TypeError, "out is %S, which cannot hold every int32 sum",
                      PyArray_DESCR(call->out));
    if (PyArray_ISFLOAT(call->out) || PyArray_ISCOMPLEX(call->out)) return true;
    return REFUSE(PyExc_TypeError, "out is %S; it must be of a floating-point type",
                  PyArray_DESCR(call->out));
}

static bool convert_bias(call *call) {
    if (call->sum_type == NPY_INT32) {
        Py_SETREF(call->bias, as_integers("bias", call->bias, NPY_INT32));
        return call->bias != NULL;
    }
    PyArray_Descr *given = PyArray_DESCR(call->bias);
    if (!can_cast(given, call->sum_type, NPY_SAME_KIND_CASTING))
        return REFUSE(PyExc_TypeError, "bias is %S, which does not convert to %s", given,
                      name_of(call->sum_type));
    PyObject *dense = PyArray_FromArray(call->bias, PyArray_DescrFromType(call->sum_type),
                                        NPY_ARRAY_IN_ARRAY | NPY_ARRAY_FORCECAST);
    if (!dense) return false;
    Py_SETREF(call->bias, (PyArrayObject *)dense);
    return true;
}

/* `format` takes the array's shape and then the other, each as %S. */
static bool refuse_shapes(const char *format, PyArrayObject *array, int ndim,
                          const npy_intp *dims) {
    PyObject *first = shape_of(array);
    PyObject *second = first ? PyArray_IntTupleFromIntp(ndim, dims) : NULL;
    if (second) PyErr_Format(PyExc_ValueError, format, first, second);
    Py_XDECREF(first);
    Py_XDECREF(second);
    return false;
}

static bool refuse_operands(const call *call, const char *format) {
    return refuse_shapes(format, call->a, call->b_ndim, call->b_dims);
}

/* The length of the batch axis that is `back` places from the last; 1 if there is none. */
static npy_intp batch_length(const npy_intp *dims, int batch_ndim, int back) {
    return back < batch_ndim ? dims[batch_ndim - 1 - back] : 1;
}

static bool find_shape(call *call) {
    call->b_ndim = call->packed ? 2 : PyArray_NDIM(call->b);
    call->b_dims = call->packed ? call->packed->shape : PyArray_DIMS(call->b);
    const int a_ndim = PyArray_NDIM(call->a), b_ndim = call->b_ndim;
    const npy_intp *a = PyArray_DIMS(call->a), *b = call->b_dims;
    if (!a_ndim || !b_ndim)
        return refuse_operands(call, "a has shape %S and b has shape %S; neither may be a scalar");
    if (a[a_ndim - 1] != b[b_ndim > 1 ? b_ndim - 2 : 0])
        return refuse_operands(call, "a has shape %S and b has shape %S; a must have as many "
                                     "columns as b has rows");

    /* As in NumPy, the operands also broadcast to the batch axes of `out`. */
    const int out_batch = call->out ? PyArray_NDIM(call->out) - (a_ndim > 1) - (b_ndim > 1) : 0;
    call->ndim = call->batch_ndim = Py_MAX(Py_MAX(a_ndim, b_ndim) - 2, Py_MAX(out_batch, 0));
    for (int back = 0; back < call->batch_ndim; back++) {
        const npy_intp in_a = batch_length(a, a_ndim - 2, back);
        const npy_intp in_b = batch_length(b, b_ndim - 2, back);
        if (in_a != in_b && in_a != 1 && in_b != 1)
            return refuse_operands(call, "a has shape %S and b has shape %S; their batch axes do "
                                         "not broadcast");
        npy_intp length = in_a == 1 ? in_b : in_a;
        if (length == 1 && call->out)
            length = batch_length(PyArray_DIMS(call->out), out_batch, back);
        call->dims[call->batch_ndim - 1 - back] = length;
    }
    if (a_ndim > 1) call->dims[call->ndim++] = a[a_ndim - 2];
    if (b_ndim > 1) call->dims[call->ndim++] = b[b_ndim - 1];
    return true;
}

static bool check_shape(const char *format, PyArrayObject *array, int ndim, const npy_intp *dims) {
    if (PyArray_NDIM(array) == ndim && PyArray_CompareLists(PyArray_DIMS(array), dims, ndim))
        return true;
    return refuse_shapes(format, array, ndim, dims);
}

/* A bias may have further axes of length 1 in front, as long as the result has them too. */
static bool is_one_row(const call *call) {
    const int ndim = PyArray_NDIM(call->bias);
    return ndim > 1 && ndim <= call->ndim && call->ndim > call->batch_ndim &&
           PyArray_DIM(call->bias, ndim - 1) == call->dims[call->ndim - 1] &&
           PyArray_MultiplyList(PyArray_DIMS(call->bias), ndim - 1) == 1;
}

static bool check_shapes(call *call) {
    if (!find_shape(call)) return false;
    const int bias_ndim = call->ndim > call->batch_ndim;
    return (!call->out || check_shape("out has shape %S, but the product has shape %S", call->out,
                                      call->ndim, call->dims)) &&
           (!call->bias || is_one_row(call) ||
            check_shape("bias has shape %S; it must have shape %S", call->bias, bias_ndim,
                        call->dims + call->ndim - bias_ndim));
}

bool begin_call(call *call, PyObject *a, PyObject *b, const keywords *given) {
    call->alpha = given->alpha, call->beta = given->beta;
    if (given->beta != 0 && given->out == Py_None)
        return REFUSE(PyExc_ValueError, "beta scales the old values of out, which is not given");
    if (!read_operands(call, a, b, given->bias) || !choose_type(call, given) ||
        (given->out != Py_None && !read_out(call, given->out)) || !check_shapes(call) ||
        (call->bias && !convert_bias(call)) || !read_integer_keywords(call, given))
        return false;
    if (call->is_integer) return true; /* bytes can be read wherever they lie */
    if (!make_readable(&call->a, call->sum_type) ||
        (call->b && !make_readable(&call->b, call->sum_type)))
        return false;
    if (call->b) call->b_dims = PyArray_DIMS(call->b); /* it may be a copy by now */
    return true;
}

void end_call(call *call) {
    Py_XDECREF(call->a);
    Py_XDECREF(call->b);
    Py_XDECREF(call->bias);
    Py_XDECREF(call->b_zero_points);
    Py_XDECREF(call->b_scales);
}
