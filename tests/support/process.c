#include "support/process.h"

#include <errno.h>
#include <stdatomic.h>
#include <time.h>

static atomic_int started, refused, allowed = -1;

bool admit_thread(void) {
    if (allowed == 0) {
        refused++;
        return false;
    }
    if (allowed > 0) allowed--;
    started++;
    return true;
}

int threads_started(void) {
    return started;
}

void limit_thread_starts(int count) {
    allowed = count;
}

int threads_refused(void) {
    return refused;
}

bool threads_fall_to(int count) {
    for (int tries = 0; tries < 1000 && threads_alive() > count; tries++)
        sleep_milliseconds(10);
    return threads_alive() <= count;
}

void sleep_milliseconds(int milliseconds) {
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}
