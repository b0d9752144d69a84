/* Every symbol of one type; see naming.h. */
#include "blas/symbols/gemm.h"
#include "blas/symbols/lapack.h"
#include "blas/symbols/level1.h"
#include "blas/symbols/level2.h"
#include "blas/symbols/level3.h"
