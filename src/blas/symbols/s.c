#define LETTER s
#define REAL_LETTER s
#define TYPE FULMEN_F32
#define REAL float
#define IS_COMPLEX 0
#include "blas/symbols/all.h"
