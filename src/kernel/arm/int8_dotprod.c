#include "kernel/arm/int8_128.h"

#define MEASURED_ON "none"
#define KERNEL fm_int8_dotprod
#define KERNEL_NAME "16x8_int8_dotprod"
#define INT8_FEATURES (CPU_FEATURES | FM_CPU_DOTPROD)
#define INT8_ROW_GROUP 2

#define ints_add_dots add_dots_by_lane

#include "kernel/body/int8.h"
