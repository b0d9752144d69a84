/* The arguments of a product of integers: uint8 or int8, times int8. */
#ifndef FM_PYTHON_INTEGERS_H
#define FM_PYTHON_INTEGERS_H

#include "call.h"

/* If the call's operands make such a product, sets its types and returns true. */
bool choose_integer_types(call *call, const keywords *given);

/* A new reference to a dense array of `type`, int8 or int32, if that holds every value. */
PyArrayObject *as_integers(const char *name, PyArrayObject *array, int type);

/* Reads the zero points and the scales into a call that has its types and shape. A product of
 * floats must have none. */
bool read_integer_keywords(call *call, const keywords *given);

#endif
