/* Turns the arguments of fulmen_matmul into a checked call. */
#ifndef FM_API_ARGUMENTS_H
#define FM_API_ARGUMENTS_H

#include "plan/call.h"

/* `options` come from fm_read_options. The call's C may be empty, and must then not be run. */
fulmen_status fm_check_call(double alpha, const fulmen_matrix *a, const fulmen_matrix *b,
                            double beta, const fulmen_matrix *c, const fulmen_options *options,
                            fm_call *call);

#endif
