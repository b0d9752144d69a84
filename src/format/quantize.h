/* Encoders for Q8_0 and Q4_0, which round as ggml's reference does. */
#ifndef FM_FORMAT_QUANTIZE_H
#define FM_FORMAT_QUANTIZE_H

#include "format/types.h"

/* From this magnitude on, a block's scale would be infinite as an f16. */
float fm_quantizer_limit(fulmen_type type);

/* The index of the first of n values that is a NaN or reaches that limit; n if there is none. */
int64_t fm_first_unquantizable(int64_t n, const float *x, fulmen_type type);

/* n is a whole number of blocks, with no such value. It needs the default floating-point mode. */
void fm_quantize(int64_t n, const float *x, fulmen_type type, uint8_t *blocks);

#endif
