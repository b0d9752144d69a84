/* Runs a checked call, and delivers its result. */
#include "matmul.h"

#include "arrays.h"
#include "batches.h"
#include "call.h"
#include "errors.h"

_Static_assert(NPY_MAXDIMS <= MOST_AXES, "every axis of an array must fit in a batch");

/* Fewer multiply-adds take microseconds, and getting the GIL back can take milliseconds. */
enum { LEAST_WORK_WITHOUT_GIL = 1 << 16 };

/* The library adds a bias to each row of C, so a·v + bias runs as v·aᵀ + bias. */
static bool is_transposed(const call *call) {
    return call->bias && call->b_ndim == 1 && PyArray_NDIM(call->a) > 1;
}

static void describe(const call *call, PyArrayObject *c, batches *work) {
    const int a_ndim = PyArray_NDIM(call->a), b_ndim = call->b_ndim, batch = call->batch_ndim;
    work->a = view_of(call->a, a_ndim - 2, a_ndim - 1);
    work->b = call->packed  ? (fulmen_matrix){0}
              : b_ndim == 1 ? view_of(call->b, 0, -1)
                            : view_of(call->b, b_ndim - 2, b_ndim - 1);
    work->c = view_of(c, a_ndim > 1 ? batch : -1, b_ndim > 1 ? call->ndim - 1 : -1);
    const bool transposes = is_transposed(call);
    if (transposes) {
        work->b = fulmen_transpose(work->a);
        work->a = view_of(call->b, -1, 0);
        work->c = view_of(c, -1, batch);
    }
    work->alpha = call->alpha, work->beta = call->beta, work->axis_count = 0;
    for (int axis = 0; axis < batch; axis++) {
        const int64_t in_a = stride_of(call->a, axis - batch + a_ndim - 2);
        const int64_t in_b = call->b ? stride_of(call->b, axis - batch + b_ndim - 2) : 0;
        add_axis(work, (batch_axis){call->dims[axis], transposes ? in_b : in_a,
                                    transposes ? in_a : in_b, stride_of(c, axis)});
    }
}

/* fulmen/_guard.py restates the report in the caller's own axes. */
static void raise_report(const call *call, PyArrayObject *c, const fulmen_guard_report *report,
                         long long position) {
    PyObject *message = last_message();
    PyObject *module = message ? PyImport_ImportModule("fulmen._guard") : NULL;
    PyObject *error = NULL;
    if (module) {
        const long long step =
            report->fault == FULMEN_FAULT_IN_A ? report->input_col : report->input_row;
        error = PyObject_CallMethod(
            module, "make_error", "O(NNN)LLiOO(ddds)", message, shape_of(call->a),
            PyArray_IntTupleFromIntp(call->b_ndim, call->b_dims), shape_of(c), position, step,
            (int)report->fault, is_transposed(call) ? Py_True : Py_False,
            isfinite(call->alpha) && isfinite(call->beta) ? Py_True : Py_False, report->value,
            report->expected, report->divergence, report->kernel);
    }
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    Py_XDECREF(module);
    Py_XDECREF(message);
}

static bool compute(const call *call, PyArrayObject *c, fulmen_options *options) {
    double elements = 1;
    for (int axis = 0; axis < call->ndim; axis++)
        elements *= (double)call->dims[axis];
    if (elements == 0) return true;

    batches work;
    describe(call, c, &work);
    fulmen_guard_report report = {.size = sizeof report};
    options->guard_report = &report;
    options->bias = call->bias ? PyArray_DATA(call->bias) : NULL;
    options->a_zero_point = call->a_zero_point;
    options->b_zero_points = call->b_zero_points ? PyArray_DATA(call->b_zero_points) : NULL;
    options->b_scales = call->b_scales ? PyArray_DATA(call->b_scales) : NULL;
    options->packed_b = call->packed ? call->packed->handle : NULL;

    int64_t position = 0;
    const bool is_long = elements * (double)(work.a.cols + 1) >= LEAST_WORK_WITHOUT_GIL;
    PyThreadState *state = is_long ? PyEval_SaveThread() : NULL;
    const fulmen_status status = run_batches(&work, options, &position);
    if (state) PyEval_RestoreThread(state);
    options->guard_report = NULL;

    if (status == FULMEN_WRONG_RESULT)
        raise_report(call, c, &report, position);
    else if (status != FULMEN_OK)
        raise_status(status);
    return status == FULMEN_OK;
}

/* A guarded result reaches `out` only once it has passed. */
static bool can_write_in_place(const call *call, const fulmen_options *options) {
    PyArrayObject *out = call->out;
    return out && PyArray_TYPE(out) == call->sum_type && is_native(out) &&
           options->guard <= FULMEN_GUARD_OFF && !may_overlap_itself(out) &&
           !may_overlap(out, call->a) && !(call->b && may_overlap(out, call->b)) &&
           !(call->bias && may_overlap(out, call->bias)) &&
           !(call->b_zero_points && may_overlap(out, call->b_zero_points)) &&
           !(call->b_scales && may_overlap(out, call->b_scales));
}

static PyObject *run(const call *call, fulmen_options *options) {
    if (options->activation && call->sum_type == NPY_INT32)
        return PyErr_Format(PyExc_TypeError, "an activation needs a float32 result; give b_scales");
    if (can_write_in_place(call, options))
        return compute(call, call->out, options) ? Py_NewRef(call->out) : NULL;

    PyArrayObject *c = (PyArrayObject *)PyArray_SimpleNew(call->ndim, call->dims, call->sum_type);
    if (!c) return NULL;
    if ((call->beta != 0 && PyArray_CopyInto(c, call->out) < 0) || !compute(call, c, options) ||
        (call->out && PyArray_CopyInto(call->out, c) < 0)) {
        Py_DECREF(c);
        return NULL;
    }
    if (call->out) {
        Py_DECREF(c);
        return Py_NewRef(call->out);
    }
    if (call->result_type != call->sum_type)
        Py_SETREF(c, (PyArrayObject *)PyArray_Cast(c, call->result_type));
    return call->ndim || !c ? (PyObject *)c : PyArray_Return(c);
}

PyObject *multiply(PyObject *a, PyObject *b, const keywords *given, fulmen_options *options) {
    npy_intp dims[NPY_MAXDIMS];
    call call = {.dims = dims};
    PyObject *result = begin_call(&call, a, b, given) ? run(&call, options) : NULL;
    end_call(&call);
    return result;
}
