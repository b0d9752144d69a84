/* This is alone in its file, so that a linker can leave it out for a program's own. */
#include "blas/xerbla.h"

void xerbla_(const char *routine, const int *position, size_t length) {
    fm_fortran_handler *hidden = (fm_fortran_handler *)fm_hidden_handler("xerbla_");
    if (hidden)
        hidden(routine, position, length);
    else
        fm_print_refusal(routine, length, *position, fm_fortran_cause());
}
