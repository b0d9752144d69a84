#include "support/harness.h"
#include "support/process.h"

pid_t child_start(void (*body)(const void *), const void *argument) {
    (void)body, (void)argument;
    skip_for_lack_of("fork");
    return -1;
}

bool child_succeeds(pid_t child) {
    (void)child;
    return false;
}
