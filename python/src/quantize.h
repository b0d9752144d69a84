/* Encoding arrays as Q8_0 and Q4_0. */
#ifndef FM_PYTHON_QUANTIZE_H
#define FM_PYTHON_QUANTIZE_H

#include "numpy_api.h"

#include <fulmen/matrix.h>

/* Reads the argument `name`, which is "Q8_0" or "Q4_0". */
bool read_block_type(const char *name, PyObject *given, fulmen_type *type);

/* A new array of bytes, with blocks in place of x's last axis. `what` describes that axis. */
PyArrayObject *new_blocks(const char *name, const char *what, PyArrayObject *x, fulmen_type type);

/* fulmen.quantize. */
PyObject *quantize_array(PyObject *module, PyObject *arguments, PyObject *names);

#endif
