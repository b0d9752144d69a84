/* The scalar type of a kernel, from ELEM_BITS, and the vector operations that its bodies expect:
 *
 *   vec, LANES                      a vector with the arithmetic operators of GNU C
 *   part, part_of(count)            the first `count` lanes, from 0 to LANES
 *   vec_splat, vec_fma(a, b, c)     a·b + c, rounded once unless LACKS_FMA is defined
 *   vec_load, vec_store             at any alignment
 *   vec_load_part, vec_store_part   other lanes load as zero, and their memory is not touched
 *   HAS_MASKS                       defined if those cost no more than whole vectors; if not:
 *   vec_load_pieces, vec_store_pieces   a vector as two pieces of a few bytes, which may overlap;
 *                                   every lane holds an element of one of them
 *   vec_mute(x, part)               x with quiet NaNs in the other lanes
 *   NAN_SUM_IS_QUIET                1 if vec_fma(∞, 0, NaN) raises no flag
 *   vec_in_register                 the identity; stops a load being repeated at each use
 *   vec_transpose                   LANES vectors, in place
 *   vec_sum_four                    the sums of the lanes of four vectors, each in the same order
 *   halves, halves_load, halves_load_part, vec_from_f16, vec_from_bf16     for f32 only */
#ifndef FM_KERNEL_BODY_ELEMENT_H
#define FM_KERNEL_BODY_ELEMENT_H

#include "format/types.h"
#include "kernel/tuning.h"
#include "os/cpu.h"

#if ELEM_BITS == 32
typedef float elem;
#define ELEM_TYPE FULMEN_F32
#else
typedef double elem;
#define ELEM_TYPE FULMEN_F64
#endif

typedef elem quad __attribute__((vector_size(4 * sizeof(elem))));

#endif
