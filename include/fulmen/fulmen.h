/* Fulmen: matrix multiplication. This header includes all the others, but for the parts that a
 * build may leave out: cuda.h, ptx.h, gguf.h, and llm.h with tokenizer.h and sampler.h.
 *
 * No function of libfulmen, libfulmen_blas or libfulmen_llm takes more than 24 KiB of its caller's
 * stack, in an optimized build. A GPU's driver and the host's own callbacks add theirs to that. */
#ifndef FULMEN_FULMEN_H
#define FULMEN_FULMEN_H

#include <fulmen/gemm.h>
#include <fulmen/matrix.h>
#include <fulmen/ops.h>
#include <fulmen/prepared.h>
#include <fulmen/runtime.h>
#include <fulmen/status.h>

#endif
