/* This is linked only into the tests that can see the library's hidden symbols. */
#include "api/threads.h"
#include "support/process.h"

__attribute__((constructor)) static void lift_thread_cap(void) {
    fm_may_oversubscribe = true;
}

void cap_threads_at_cpus(void) {
    fm_may_oversubscribe = false;
}
