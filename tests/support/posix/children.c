#include "support/harness.h"
#include "support/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t child_start(void (*body)(const void *), const void *argument) {
    assert_int_equal(fflush(NULL), 0);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child > 0) return child;
    /* Otherwise cmocka would carry on with the parent's remaining tests. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    alarm(120);
    body(argument);
    _exit(0);
}

bool child_succeeds(pid_t child) {
    int status = 0;
    if (waitpid(child, &status, 0) != child) return false;
    if (WIFSIGNALED(status)) print_error("the child died of signal %d\n", WTERMSIG(status));
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}
