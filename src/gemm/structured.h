/* Complex and symmetric products, restated as the real ones that the driver runs. */
#ifndef FM_GEMM_STRUCTURED_H
#define FM_GEMM_STRUCTURED_H

#include "plan/call.h"

/* fm_gemm for a call that fm_is_structured. */
void fm_structured_gemm(const fm_call *call);

/* Writes into `text` how it would run. */
void fm_describe_structured_run(const fm_call *given, char *text, size_t size);

#endif
