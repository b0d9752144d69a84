/* fulmen._core: its functions, and matmul's keywords. */
#define FM_IMPORTS_NUMPY
#include "errors.h"
#include "gguf.h"
#include "matmul.h"
#include "packed.h"
#include "quantize.h"

enum {
    OUT,
    BIAS,
    ACTIVATION,
    GUARD,
    THREADS,
    A_ZERO_POINT,
    B_ZERO_POINTS,
    B_SCALES,
    ALPHA,
    BETA,
    KEYWORDS
};
static const char *const keyword_names[] = {"out",     "bias",         "activation",    "guard",
                                            "threads", "a_zero_point", "b_zero_points", "b_scales",
                                            "alpha",   "beta"};
static PyObject *interned_keywords[KEYWORDS];

/* The words are in the order of the library's enumerations. */
static const choice activations = {
    "activation", "'relu', 'gelu', 'silu' or None", {"relu", "gelu", "silu"}};
static const choice guards = {"guard", "'off', 'fast', 'full' or None", {"off", "fast", "full"}};

/* A keyword in source code is interned, so its address is nearly always enough. */
static int find_keyword(PyObject *name) {
    for (int i = 0; i < KEYWORDS; i++)
        if (name == interned_keywords[i]) return i;
    for (int i = 0; i < KEYWORDS; i++)
        if (PyUnicode_CompareWithASCIIString(name, keyword_names[i]) == 0) return i;
    return -1;
}

static bool read_keywords(PyObject *const *arguments, Py_ssize_t count, PyObject *names,
                          PyObject *values[KEYWORDS]) {
    if (count < 2 || count > 3)
        return REFUSE(PyExc_TypeError, "matmul() takes 2 or 3 positional arguments, not %zd",
                      count);
    if (count == 3) values[OUT] = arguments[2];
    for (Py_ssize_t i = 0; names && i < PyTuple_GET_SIZE(names); i++) {
        PyObject *name = PyTuple_GET_ITEM(names, i);
        const int keyword = find_keyword(name);
        if (keyword < 0)
            return REFUSE(PyExc_TypeError, "matmul() got an unexpected keyword argument %R", name);
        if (keyword == OUT && count == 3)
            return REFUSE(PyExc_TypeError, "matmul() got multiple values for argument 'out'");
        values[keyword] = arguments[count + i];
    }
    return true;
}

static bool read_threads(PyObject *given, int *threads) {
    if (given == Py_None) return true;
    const bool is_integer = PyIndex_Check(given);
    const Py_ssize_t count = is_integer ? PyNumber_AsSsize_t(given, NULL) : 0;
    if (count == -1 && PyErr_Occurred()) return false;
    if (count < 1 || count > FULMEN_MAX_THREADS)
        return REFUSE(is_integer ? PyExc_ValueError : PyExc_TypeError,
                      "threads is %.80R; it must be an integer from 1 to %d, or None", given,
                      FULMEN_MAX_THREADS);
    *threads = (int)count;
    return true;
}

/* float() would drop the imaginary part of NumPy's complex numbers with only a warning. */
static bool read_real(const char *name, PyObject *given, double *value) {
    if (given == Py_None) return true;
    if (!PyFloat_Check(given) && !PyIndex_Check(given) && !PyArray_IsScalar(given, Floating))
        return REFUSE(PyExc_TypeError, "%s is %.80R; it must be a real number", name, given);
    *value = PyFloat_AsDouble(given);
    return !PyErr_Occurred();
}

static PyObject *matmul(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count,
                        PyObject *names) {
    PyObject *values[KEYWORDS] = {Py_None, Py_None, Py_None, Py_None, Py_None,
                                  Py_None, Py_None, Py_None, Py_None, Py_None};
    double alpha = 1, beta = 0;
    fulmen_options options = {.size = sizeof options};
    if (!read_keywords(arguments, count, names, values)) return NULL;
    if (names) {
        int activation = 0, guard = 0;
        if (!read_choice(&activations, values[ACTIVATION], &activation) ||
            !read_choice(&guards, values[GUARD], &guard) ||
            !read_threads(values[THREADS], &options.threads) ||
            !read_real("alpha", values[ALPHA], &alpha) || !read_real("beta", values[BETA], &beta))
            return NULL;
        options.activation = (fulmen_activation)activation;
        options.guard = (fulmen_guard)guard;
    }
    const keywords given = {
        values[OUT], values[BIAS], values[A_ZERO_POINT], values[B_ZERO_POINTS], values[B_SCALES],
        alpha,       beta};
    return multiply(arguments[0], arguments[1], &given, &options);
}

PyDoc_STRVAR(matmul_doc,
             "matmul(a, b, /, out=None, *, bias=None, activation=None, guard=None, threads=None, "
             "a_zero_point=None, b_zero_points=None, b_scales=None, alpha=1.0, beta=0.0)\n"
             "--\n\n"
             "activation(alpha * a @ b + beta * out + bias), with numpy.matmul's rules for\n"
             "shapes and types.\n\n"
             "The product must be float16, float32, float64, complex64 or complex128; or a is\n"
             "uint8 or int8 and b is int8, which gives exact sums in int32. b may be Packed.\n\n"
             "out         An array to hold the result. It may overlap an operand.\n"
             "bias        One value for each place along the result's last axis.\n"
             "activation  'relu', 'gelu' or 'silu'.\n"
             "guard       'fast' or 'full' checks the result, and may raise GuardError; 'off'\n"
             "            does not. By default, as FULMEN_GUARD says.\n"
             "threads     The most threads to use. It changes no bit of the result.\n\n"
             "For integers:\n\n"
             "a_zero_point   Subtracted from each element of a.\n"
             "b_zero_points  Subtracted from b: one value, or one for each column.\n"
             "b_scales       Multiply the sums, likewise. The result is then float32.");

PyDoc_STRVAR(pack_doc,
             "pack(b, /, *, quantize=None, precision='exact')\n--\n\n"
             "Copies a matrix of floats or int8 into Packed weights, for many products x @ b.\n\n"
             "quantize   'Q8_0' or 'Q4_0' rounds floats to that type, in blocks down each column.\n"
             "precision  'int8' then allows x to be rounded to int8 too.");

PyDoc_STRVAR(quantize_doc,
             "quantize(x, /, type)\n--\n\n"
             "Encodes floats as 'Q8_0' or 'Q4_0', with the bytes that ggml's reference gives.\n\n"
             "Each 32 values along the last axis become 34 or 18 elements of a uint8 array.");

static PyMethodDef functions[] = {
    {"matmul", (PyCFunction)(void (*)(void))matmul, METH_FASTCALL | METH_KEYWORDS, matmul_doc},
    {"pack", (PyCFunction)(void (*)(void))pack_array, METH_VARARGS | METH_KEYWORDS, pack_doc},
    {"quantize", (PyCFunction)(void (*)(void))quantize_array, METH_VARARGS | METH_KEYWORDS,
     quantize_doc},
    {"gguf_open", gguf_open, METH_O, NULL},
    {"gguf_metadata", gguf_metadata, METH_O, NULL},
    {"gguf_tensors", gguf_tensors, METH_O, NULL},
    {"gguf_weights", gguf_weights, METH_VARARGS, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "fulmen._core", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void) {
    import_array();
    if (!ready_packed_type()) return NULL;
    for (int i = 0; i < KEYWORDS; i++) {
        interned_keywords[i] = PyUnicode_InternFromString(keyword_names[i]);
        if (!interned_keywords[i]) return NULL;
    }
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddType(module, &packed_type) < 0 ||
                   PyModule_AddStringConstant(module, "version", fulmen_version()) < 0))
        Py_CLEAR(module);
    /* Pickles name this function, so it goes by its public name. */
    PyObject *pack = module ? PyDict_GetItemString(PyModule_GetDict(module), "pack") : NULL;
    PyObject *package = pack ? PyUnicode_FromString("fulmen") : NULL;
    if (!package || PyObject_SetAttrString(pack, "__module__", package) < 0) Py_CLEAR(module);
    Py_XDECREF(package);
    return module;
}
