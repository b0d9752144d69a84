/* Random calls of the BLAS's Fortran symbols. All their arguments are pointers, so one function can
 * make any of them from a pattern. */
#ifndef TESTS_SUPPORT_BLAS_CALLS_H
#define TESTS_SUPPORT_BLAS_CALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct blas_routine {
    const char *letters; /* of the types that have it */
    const char *name, *pattern;
} blas_routine;

/* Those that return nothing, and can be given random operands. */
extern const blas_routine blas_routines[];
extern const int blas_routine_count;

enum { BLAS_ARRAYS = 3, MOST_BLAS_ARGUMENTS = 13 };

typedef struct blas_call {
    char symbol[16], description[160];
    const char *pattern;
    bool is_double, is_complex;
    char flags[MOST_BLAS_ARGUMENTS];
    int integers[MOST_BLAS_ARGUMENTS];
    double scalars[2][2]; /* alpha and beta, in the routine's type */
    int terms;            /* at most so many are summed into an element */
    size_t bytes;         /* of each array */
    char *arrays[BLAS_ARRAYS];
} blas_call;

/* No side exceeds `largest`. A's diagonal dominates it, so solves are well conditioned. */
blas_call blas_call_create(const blas_routine *routine, char letter, int largest, uint64_t *random);
void blas_call_free(blas_call *call);

/* Runs it on a copy of its arrays, which lie end to end from `memory` on. `function` is the
 * symbol's address in some library. */
void blas_call_run(const blas_call *call, void *function, char *memory);

/* Runs `body` in a child for each kernel that this CPU supports, which FULMEN_KERNEL names there.
 * Returns how many failed. This process must not have called the library. */
int count_failures_on_each_kernel(void (*body)(const void *), const void *argument);

/* Within such a body: whether the kernel serves the type that has this letter in BLAS. */
bool is_type_under_test(char letter);

#endif
