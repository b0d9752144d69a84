#define LETTER d
#define REAL_LETTER d
#define TYPE FULMEN_F64
#define REAL double
#define IS_COMPLEX 0
#include "blas/symbols/all.h"
