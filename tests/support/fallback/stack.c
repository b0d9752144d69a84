#include "support/stack.h"

#include "support/harness.h"

void need_plain_frames(void) {
    skip_for_lack_of("way to give a thread a stack of our own");
}

bool fits_the_stack(const char *name, bool (*body)(const void *), const void *argument) {
    (void)name, (void)body, (void)argument;
    need_plain_frames();
    return false;
}

int print_deepest_stack(void **state) {
    (void)state;
    return 0;
}
