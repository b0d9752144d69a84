/* This is alone in its file, so that a linker can leave it out for a program's own. */
#include "blas/xerbla.h"

#include <stdarg.h>
#include <stdio.h>

void cblas_xerbla(int position, const char *routine, const char *format, ...) {
    char cause[FM_CAUSE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fm_cblas_handler *hidden = (fm_cblas_handler *)fm_hidden_handler("cblas_xerbla");
    if (hidden)
        hidden(position, routine, "%s", cause);
    else
        fm_print_refusal(routine, FM_LONGEST_NAME, position, cause);
}
