/* What Fulmen's own kernels need of PTX beyond the public builder. Nothing here checks types, so
 * the builder's promise that ptxas takes its text rests on the tests of each kernel. */
#ifndef FM_PTX_VERBATIM_H
#define FM_PTX_VERBATIM_H

#include <fulmen/ptx.h>

/* Appends an instruction, with the next of the values for each # of its text. A value that has only
 * a type becomes a new register. A NULL text stands for one that there was no memory for. */
void fm_ptx_verbatim(fulmen_ptx *ptx, const char *text, fulmen_ptx_value *values, int count);

/* Adds a parameter that is a CUtensorMap, and gives its generic address as a U64. */
fulmen_ptx_value fm_ptx_tensor_map_param(fulmen_ptx *ptx, const char *name);

/* Has the kernel's blocks launched in clusters of so many along x. */
void fm_ptx_cluster(fulmen_ptx *ptx, int blocks);

#endif
