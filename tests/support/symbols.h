/* Finding the routines of a BLAS by name. A system without shared libraries skips the test. */
#ifndef TESTS_SUPPORT_SYMBOLS_H
#define TESTS_SUPPORT_SYMBOLS_H

/* Both give NULL for a name that is absent. The first looks in libfulmen_blas, to which the test is
 * linked, and the second loads the library at `path`. */
void *find_our_routine(const char *name);
void *find_routine_in(const char *path, const char *name);

#endif
