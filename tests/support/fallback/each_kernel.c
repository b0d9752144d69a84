#include "support/blas_calls.h"

/* The library reads FULMEN_KERNEL once, so without fork only the default kernels can be run. A
 * failure ends the test on the spot. */
int count_failures_on_each_kernel(void (*body)(const void *), const void *argument) {
    body(argument);
    return 0;
}
