/* The way of a bad argument to xerbla_ or cblas_xerbla. */
#include "blas/xerbla.h"

#include "base/arith.h"
#include "blas/arguments.h"

#include <stdarg.h>
#include <stdio.h>

/* Programs for Netlib's CBLAS link to these two. While the first is set, their handlers take
 * positions to be those of the transposed call. */
FULMEN_API FM_REPLACEABLE int RowMajorStrg;
FULMEN_API FM_REPLACEABLE int CBLAS_CallFromC;

static _Thread_local const char *fortran_cause;

const char *fm_fortran_cause(void) {
    return fortran_cause ? fortran_cause : "";
}

/* The routine's name within a symbol that may have a prefix; NULL if that is not one of CBLAS. */
static const char *cblas_name(fm_routine routine) {
    return strstr(routine.symbol, "cblas_");
}

/* As Fortran spells it: "DGEMM " for dgemm_, and for scipy_dgemm_64_. */
static void spell_in_fortran(fm_routine routine, char name[FM_LONGEST_NAME]) {
    static const char prefix[] = "scipy_";
    const char *word = routine.symbol;
    if (strncmp(word, prefix, strlen(prefix)) == 0) word += strlen(prefix);
    (void)snprintf(name, FM_LONGEST_NAME, "%-6.*s", (int)strcspn(word, "_"), word);
    for (; *name; name++)
        if (*name >= 'a') *name = (char)(*name - 'a' + 'A');
}

void fm_refuse(fm_routine routine, int position, const char *format, ...) {
    static _Thread_local char cause[FM_CAUSE_BYTES]; /* a handler may leave by longjmp */
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (cblas_name(routine)) {
        RowMajorStrg = 0;
        cblas_xerbla(position, cblas_name(routine), "%s\n", cause);
        return;
    }
    char name[FM_LONGEST_NAME];
    spell_in_fortran(routine, name);
    fortran_cause = cause;
    xerbla_(name, &(int){position - 1}, strlen(name));
    fortran_cause = NULL;
}

void fm_refuse_flag(fm_routine routine, int position, const char *name, int value,
                    const char *letters, const char *numbers) {
    if (cblas_name(routine))
        fm_refuse(routine, position, "%s is %d; it must be %s", name, value, numbers);
    else
        fm_refuse(routine, position, "%s must be %s", name, letters);
}

void fm_print_refusal(const char *routine, size_t length, int position, const char *cause) {
    length = strnlen(routine, length < FM_LONGEST_NAME ? length : FM_LONGEST_NAME);
    while (length && routine[length - 1] == ' ')
        length--;
    (void)fprintf(stderr, "fulmen: %.*s: parameter %d is invalid%s%.*s\n", (int)length, routine,
                  position, *cause ? ": " : "", (int)strcspn(cause, "\n"), cause);
}

/* For callers in other languages, which cannot make a Fortran string. */
FULMEN_API void xerbla_array_(const char *routine, const int *length, const int *position) {
    xerbla_(routine, position, (size_t)fm_max(*length, 0));
}

/* Whether two letters are the same but for case. LAPACK reads its flags with the BLAS's. */
FULMEN_API int lsame_(const char *a, const char *b) {
    const int small = *a | ' ';
    return *a == *b || (small >= 'a' && small <= 'z' && small == (*b | ' '));
}
