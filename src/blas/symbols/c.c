#define LETTER c
#define REAL_LETTER s
#define TYPE FULMEN_CF32
#define REAL float
#define IS_COMPLEX 1
#include "blas/symbols/all.h"
