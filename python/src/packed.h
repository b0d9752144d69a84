/* fulmen.Packed: prepacked weights. */
#ifndef FM_PYTHON_PACKED_H
#define FM_PYTHON_PACKED_H

#include "numpy_api.h"

#include <fulmen/gemm.h>

/* It never changes, and a call holds a reference to it, so threads need no lock. */
typedef struct packed_object {
    PyObject ob_base;
    fulmen_packed *handle;
    npy_intp shape[2];
    int type;       /* of its sums */
    int plain_type; /* the narrowest of NumPy's that holds its values */
} packed_object;

extern PyTypeObject packed_type;

/* Completes the type; once, before any other use. */
bool ready_packed_type(void);

/* Reads the argument `precision`. */
bool read_precision(PyObject *given, fulmen_precision *precision);

/* Packs without the GIL. The caller keeps b's memory alive. */
PyObject *new_packed(const fulmen_matrix *b, fulmen_precision precision);

/* fulmen.pack. */
PyObject *pack_array(PyObject *module, PyObject *arguments, PyObject *names);

#endif
