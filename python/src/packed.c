#include "packed.h"

#include "arrays.h"
#include "errors.h"
#include "matmul.h"
#include "quantize.h"

bool read_precision(PyObject *given, fulmen_precision *precision) {
    static const choice precisions = {"precision", "'exact' or 'int8'", {"exact", "int8"}};
    int number = 0;
    if (!read_choice(&precisions, given, &number)) return false;
    *precision = (fulmen_precision)number;
    return true;
}

PyObject *new_packed(const fulmen_matrix *b, fulmen_precision precision) {
    packed_object *self = PyObject_New(packed_object, &packed_type);
    if (!self) return NULL;
    self->handle = NULL;
    self->shape[0] = b->rows, self->shape[1] = b->cols;
    self->type = b->type == FULMEN_F64 ? NPY_DOUBLE : b->type == FULMEN_S8 ? NPY_INT32 : NPY_FLOAT;
    self->plain_type = b->type == FULMEN_F16  ? NPY_HALF
                       : b->type == FULMEN_S8 ? NPY_INT8
                                              : self->type;

    const fulmen_options options = {.size = sizeof options, .precision = precision};
    PyThreadState *state = PyEval_SaveThread();
    const fulmen_status status = fulmen_pack(b, &options, &self->handle);
    PyEval_RestoreThread(state);
    if (status == FULMEN_OK) return (PyObject *)self;
    Py_DECREF(self);
    return raise_status(status);
}

/* The blocks run down b's columns, so they are those of its transpose. */
static PyObject *pack_quantized(PyArrayObject *b, PyObject *word, fulmen_precision precision) {
    fulmen_type type = FULMEN_Q8_0;
    if (!read_block_type("quantize", word, &type)) return NULL;
    PyArrayObject *w = (PyArrayObject *)PyArray_Transpose(b, NULL);
    PyArrayObject *blocks = w ? new_blocks("b", "rows", w, type) : NULL;
    Py_XDECREF(w);
    if (!blocks) return NULL;
    const fulmen_matrix view = fulmen_transpose(
        fulmen_dense(PyArray_DATA(blocks), type, PyArray_DIM(b, 1), PyArray_DIM(b, 0)));
    PyObject *packed = new_packed(&view, precision);
    Py_DECREF(blocks);
    return packed;
}

PyObject *pack_array(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *names) {
    static char *accepted[] = {"", "quantize", "precision", NULL};
    PyObject *object = NULL, *quantize = Py_None, *word = Py_None;
    fulmen_precision precision = FULMEN_PRECISION_DEFAULT;
    if (!PyArg_ParseTupleAndKeywords(arguments, names, "O|$OO:pack", accepted, &object, &quantize,
                                     &word) ||
        !read_precision(word, &precision))
        return NULL;
    PyArrayObject *b = as_array("b", object);
    if (!b) return NULL;
    const bool is_integer = PyArray_TYPE(b) == NPY_INT8;
    const int type = summed_as(PyArray_TYPE(b));
    PyObject *packed = NULL;
    if ((type == NPY_NOTYPE && !is_integer) || PyArray_ISCOMPLEX(b)) {
        PyErr_Format(PyExc_TypeError, "b is %S; it must be float16, float32, float64 or int8",
                     PyArray_DESCR(b));
    } else if (PyArray_NDIM(b) != 2) {
        PyErr_Format(PyExc_ValueError, "b is %d-dimensional; it must be a matrix", PyArray_NDIM(b));
    } else if (quantize != Py_None) {
        packed = pack_quantized(b, quantize, precision);
    } else if (is_integer || make_readable(&b, type)) {
        const fulmen_matrix view = view_of(b, 0, 1);
        packed = new_packed(&view, precision);
    }
    Py_DECREF(b);
    return packed;
}

static void free_packed(PyObject *self) {
    fulmen_packed_free(((packed_object *)self)->handle);
    PyObject_Free(self);
}

static PyObject *get_shape(PyObject *self, void *Py_UNUSED(closure)) {
    return PyArray_IntTupleFromIntp(2, ((packed_object *)self)->shape);
}

static PyObject *get_dtype(PyObject *self, void *Py_UNUSED(closure)) {
    return (PyObject *)PyArray_DescrFromType(((packed_object *)self)->type);
}

static PyObject *describe_packed(PyObject *object) {
    const packed_object *self = (packed_object *)object;
    return PyUnicode_FromFormat("<fulmen.Packed %zdx%zd %s>", (Py_ssize_t)self->shape[0],
                                (Py_ssize_t)self->shape[1],
                                self->type == NPY_FLOAT    ? "float32"
                                : self->type == NPY_DOUBLE ? "float64"
                                                           : "int32");
}

static PyObject *apply_operator(PyObject *a, PyObject *b) {
    const keywords none = {Py_None, Py_None, Py_None, Py_None, Py_None, 1, 0};
    return multiply(a, b, &none, &(fulmen_options){.size = sizeof(fulmen_options)});
}

/* A pickle holds the plain matrix, so that no kernel's layout becomes a stored format. */
static PyObject *reduce_packed(PyObject *object, PyObject *Py_UNUSED(none)) {
    const packed_object *self = (packed_object *)object;
    PyArrayObject *values = (PyArrayObject *)PyArray_SimpleNew(
        2, self->shape, self->type == NPY_DOUBLE ? NPY_DOUBLE : NPY_FLOAT);
    if (!values) return NULL;
    const fulmen_matrix view = view_of(values, 0, 1);
    const fulmen_status status = fulmen_unpack(self->handle, &view);
    PyObject *plain = status == FULMEN_OK
                          ? PyArray_FromArray(values, PyArray_DescrFromType(self->plain_type),
                                              NPY_ARRAY_FORCECAST)
                          : raise_status(status);
    PyObject *package = plain ? PyImport_ImportModule("fulmen") : NULL;
    PyObject *recipe =
        package ? Py_BuildValue("N(O)", PyObject_GetAttrString(package, "pack"), plain) : NULL;
    Py_XDECREF(package);
    Py_XDECREF(plain);
    Py_DECREF(values);
    return recipe;
}

PyTypeObject packed_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "fulmen.Packed",
    .tp_doc =
        "Weights in the order in which a kernel reads them, for `x @ packed` and matmul().\n\n"
        "pack() and GGUF.weights() make them. They never change, so threads may share them.",
    .tp_basicsize = sizeof(packed_object),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_dealloc = free_packed,
    .tp_repr = describe_packed,
    .tp_as_number = &(PyNumberMethods){.nb_matrix_multiply = apply_operator},
    .tp_methods = (PyMethodDef[]){{"__reduce__", reduce_packed, METH_NOARGS, NULL}, {0}},
    .tp_getset = (PyGetSetDef[]){{"shape", get_shape, NULL, "Inputs, then outputs.", NULL},
                                 {"dtype", get_dtype, NULL, "The type of a product.", NULL},
                                 {0}},
};

bool ready_packed_type(void) {
    /* This is how an array's own `@` is told to yield. */
    packed_type.tp_dict = Py_BuildValue("{sO}", "__array_ufunc__", Py_None);
    return packed_type.tp_dict && PyType_Ready(&packed_type) == 0;
}
