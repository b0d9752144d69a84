#include "gguf.h"

#include "errors.h"
#include "packed.h"

#include <fulmen/gguf.h>

#include <string.h>

static const char capsule_name[] = "fulmen.gguf";

static fulmen_gguf *file_in(PyObject *capsule) {
    return PyCapsule_GetPointer(capsule, capsule_name);
}

static void close_file(PyObject *capsule) {
    fulmen_gguf_close(file_in(capsule));
}

PyObject *gguf_open(PyObject *Py_UNUSED(module), PyObject *path) {
    PyObject *bytes = NULL;
    if (!PyUnicode_FSConverter(path, &bytes)) return NULL;
    const char *name = PyBytes_AsString(bytes);
    fulmen_gguf *file = NULL;
    PyThreadState *state = PyEval_SaveThread();
    const fulmen_status status = fulmen_gguf_open(name, &file);
    PyEval_RestoreThread(state);
    PyObject *capsule =
        status == FULMEN_OK ? PyCapsule_New(file, capsule_name, close_file) : raise_status(status);
    if (!capsule) fulmen_gguf_close(file);
    Py_DECREF(bytes);
    return capsule;
}

/* A file's text need not be UTF-8, and no byte of it may be lost. */
static PyObject *text_of(const char *text, size_t length) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)length, "surrogateescape");
}

static PyObject *object_of(const fulmen_gguf_value *value);

static PyObject *list_of(const fulmen_gguf_value *array) {
    PyObject *list = PyList_New(array->length);
    for (int64_t i = 0; list && i < array->length; i++) {
        fulmen_gguf_value value;
        const fulmen_status status = fulmen_gguf_item(array, i, &value);
        PyObject *item = status == FULMEN_OK ? object_of(&value) : raise_status(status);
        if (item)
            PyList_SET_ITEM(list, i, item);
        else
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *object_of(const fulmen_gguf_value *value) {
    switch (value->type) {
    case FULMEN_GGUF_ARRAY: return list_of(value);
    case FULMEN_GGUF_STRING: return text_of(value->as.text, (size_t)value->length);
    case FULMEN_GGUF_BOOL: return PyBool_FromLong(value->as.integer != 0);
    case FULMEN_GGUF_F32:
    case FULMEN_GGUF_F64: return PyFloat_FromDouble(value->as.real);
    case FULMEN_GGUF_U64: return PyLong_FromUnsignedLongLong((uint64_t)value->as.integer);
    default: return PyLong_FromLongLong(value->as.integer);
    }
}

/* Takes the value, which may be NULL. A failure clears *dict. */
static void add_entry(PyObject **dict, const char *name, PyObject *value) {
    PyObject *key = value ? text_of(name, strlen(name)) : NULL;
    if (!key || PyDict_SetItem(*dict, key, value) < 0) Py_CLEAR(*dict);
    Py_XDECREF(key);
    Py_XDECREF(value);
}

PyObject *gguf_metadata(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const fulmen_gguf *file = file_in(capsule);
    PyObject *dict = file ? PyDict_New() : NULL;
    for (int64_t i = 0; dict && fulmen_gguf_key_at(file, i); i++) {
        const char *key = fulmen_gguf_key_at(file, i);
        add_entry(&dict, key, object_of(fulmen_gguf_find_value(file, key)));
    }
    return dict;
}

PyObject *gguf_tensors(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const fulmen_gguf *file = file_in(capsule);
    PyObject *dict = file ? PyDict_New() : NULL;
    for (int64_t i = 0; dict && fulmen_gguf_tensor_at(file, i); i++) {
        const fulmen_gguf_tensor *tensor = fulmen_gguf_tensor_at(file, i);
        npy_intp dims[FULMEN_GGUF_MAX_DIMENSIONS];
        for (int axis = 0; axis < tensor->dimensions; axis++)
            dims[axis] = tensor->shape[axis];
        PyObject *shape = PyArray_IntTupleFromIntp(tensor->dimensions, dims);
        add_entry(&dict, tensor->name, Py_BuildValue("(sN)", tensor->type_name, shape));
    }
    return dict;
}

PyObject *gguf_weights(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule = NULL, *word = NULL;
    const char *name = NULL;
    fulmen_precision precision = FULMEN_PRECISION_DEFAULT;
    if (!PyArg_ParseTuple(arguments, "OyO", &capsule, &name, &word) ||
        !read_precision(word, &precision))
        return NULL;
    const fulmen_gguf *file = file_in(capsule);
    if (!file) return NULL;

    fulmen_matrix w;
    const fulmen_status status = fulmen_gguf_matrix(file, name, &w);
    if (status != FULMEN_OK) return raise_status(status);
    const fulmen_matrix b = fulmen_transpose(w);
    PyObject *packed = new_packed(&b, precision);
    (void)fulmen_gguf_evict(file, name);
    return packed;
}
