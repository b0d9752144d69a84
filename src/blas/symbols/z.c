#define LETTER z
#define REAL_LETTER d
#define TYPE FULMEN_CF64
#define REAL double
#define IS_COMPLEX 1
#include "blas/symbols/all.h"
