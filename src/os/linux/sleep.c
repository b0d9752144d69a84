#include "os/thread.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

void fm_sleep_while(atomic_int *word, int value) {
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL, NULL, 0);
}

void fm_wake(atomic_int *word) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

/* The kernel keeps the sleepers, and a child inherits none. */
void fm_forget_sleepers(void) {
}
