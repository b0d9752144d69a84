/* The way of a bad argument to xerbla_ or cblas_xerbla, and our own two, which print and return. */
#include "base/arith.h"
#include "blas/arguments.h"
#include "blas/hidden.h"

#include <stdarg.h>
#include <stdio.h>

enum { CAUSE_BYTES = 160, LONGEST_NAME = 32 };

typedef void fortran_handler(const char *routine, const int *position, size_t length);
typedef void cblas_handler(int position, const char *routine, const char *format, ...);

/* Weak, so that a program's own win in a static link, and no compiler binds our calls to ours. */
FULMEN_API __attribute__((weak)) fortran_handler xerbla_;
FULMEN_API __attribute__((weak)) cblas_handler cblas_xerbla;

/* Programs for Netlib's CBLAS link to these two. While the first is set, their handlers take
 * positions to be those of the transposed call. */
FULMEN_API __attribute__((weak)) int RowMajorStrg;
FULMEN_API __attribute__((weak)) int CBLAS_CallFromC;

/* xerbla_ has no argument for it. */
static _Thread_local const char *fortran_cause;

/* The routine's name within a symbol that may have a prefix; NULL if that is not one of CBLAS. */
static const char *cblas_name(fm_routine routine) {
    return strstr(routine.symbol, "cblas_");
}

/* As Fortran spells it: "DGEMM " for dgemm_, and for scipy_dgemm_64_. */
static void spell_in_fortran(fm_routine routine, char name[LONGEST_NAME]) {
    static const char prefix[] = "scipy_";
    const char *word = routine.symbol;
    if (strncmp(word, prefix, strlen(prefix)) == 0) word += strlen(prefix);
    (void)snprintf(name, LONGEST_NAME, "%-6.*s", (int)strcspn(word, "_"), word);
    for (; *name; name++)
        if (*name >= 'a') *name = (char)(*name - 'a' + 'A');
}

void fm_refuse(fm_routine routine, int position, const char *format, ...) {
    static _Thread_local char cause[CAUSE_BYTES]; /* a handler may leave by longjmp */
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (cblas_name(routine)) {
        RowMajorStrg = 0;
        cblas_xerbla(position, cblas_name(routine), "%s\n", cause);
        return;
    }
    char name[LONGEST_NAME];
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

static void print(const char *routine, size_t length, int position, const char *cause) {
    length = strnlen(routine, length < LONGEST_NAME ? length : LONGEST_NAME);
    while (length && routine[length - 1] == ' ')
        length--;
    (void)fprintf(stderr, "fulmen: %.*s: parameter %d is invalid%s%.*s\n", (int)length, routine,
                  position, *cause ? ": " : "", (int)strcspn(cause, "\n"), cause);
}

void xerbla_(const char *routine, const int *position, size_t length) {
    fortran_handler *hidden = (fortran_handler *)fm_hidden_handler("xerbla_");
    if (hidden)
        hidden(routine, position, length);
    else
        print(routine, length, *position, fortran_cause ? fortran_cause : "");
}

void cblas_xerbla(int position, const char *routine, const char *format, ...) {
    char cause[CAUSE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    cblas_handler *hidden = (cblas_handler *)fm_hidden_handler("cblas_xerbla");
    if (hidden)
        hidden(position, routine, "%s", cause);
    else
        print(routine, LONGEST_NAME, position, cause);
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
