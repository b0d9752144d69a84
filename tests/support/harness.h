/* cmocka, and what the environment asks of a test run:
 *     FULMEN_TEST_QUICK=1      fewer and smaller cases, for emulators and sanitizers
 *     FULMEN_TEST_LARGE=1      also the cases that take gigabytes
 *     FULMEN_TEST_KERNEL=name  one kernel only, where a test runs on each */
#ifndef TESTS_SUPPORT_HARNESS_H
#define TESTS_SUPPORT_HARNESS_H

#include <fulmen/fulmen.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

bool test_quick(void);
bool test_large(void);

/* Skips the test, since this system lacks `what`. */
void skip_for_lack_of(const char *what);

/* malloc that ends the program on failure, and that threads may use, unlike cmocka's. */
void *must_allocate(size_t bytes);

typedef enum kernel_set { REGISTERED, REGISTERED_AND_REFERENCE } kernel_set;

/* Runs the tests once for each kernel that this CPU supports, with its fulmen_kernel_info as their
 * state. Returns an exit status. */
int run_on_each_kernel(const struct CMUnitTest *tests, int count, kernel_set set);

bool is_reference(const fulmen_kernel_info *kernel);
fulmen_kernel_info default_kernel(fulmen_type type);

/* Whether `word` is in `text`, other than as a part of a longer name or number. */
bool mentions(const char *text, const char *word);

#endif
