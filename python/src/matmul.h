#ifndef FM_PYTHON_MATMUL_H
#define FM_PYTHON_MATMUL_H

#include "call.h"

#include <fulmen/gemm.h>

/* fulmen.matmul, once its keywords are read. */
PyObject *multiply(PyObject *a, PyObject *b, const keywords *given, fulmen_options *options);

#endif
