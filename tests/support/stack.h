/* How much stack a call takes. */
#ifndef TESTS_SUPPORT_STACK_H
#define TESTS_SUPPORT_STACK_H

#include <stdbool.h>

/* Skips the test in a build to which the bound in fulmen.h does not apply. */
void need_plain_frames(void);

/* Runs `body` on a new thread, whose stack is painted first. Returns whether it returned true and
 * kept to the bound in fulmen.h; if not, it says so under that name. The body's own frame counts
 * too, so it should be small, and it must not use cmocka's assertions. */
bool fits_the_stack(const char *name, bool (*body)(const void *), const void *argument);

/* A cmocka teardown that prints the most that any body took. */
int print_deepest_stack(void **state);

#endif
