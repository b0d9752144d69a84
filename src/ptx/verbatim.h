/* What Fulmen's own kernels need of PTX beyond the public builder. Nothing here checks types, so
 * the builder's promise that ptxas takes its text rests on the tests of each kernel. */
#ifndef FM_PTX_VERBATIM_H
#define FM_PTX_VERBATIM_H

#include <fulmen/ptx.h>

/* Appends an instruction, with the next of the values for each # of its text. A value that has only
 * a type becomes a new register. */
void fm_ptx_verbatim(fulmen_ptx *ptx, const char *text, fulmen_ptx_value *values, int count);

#endif
