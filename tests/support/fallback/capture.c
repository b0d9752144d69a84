#include "support/harness.h"
#include "support/process.h"

#include <stdio.h>
#include <unistd.h>

static FILE *capture;
static int saved_stderr;

void capture_stderr(void) {
    capture = tmpfile();
    assert_non_null(capture);
    saved_stderr = dup(STDERR_FILENO);
    assert_true(dup2(fileno(capture), STDERR_FILENO) >= 0);
}

const char *captured_stderr(void) {
    static char text[4096];
    assert_int_equal(fflush(stderr), 0);
    assert_true(dup2(saved_stderr, STDERR_FILENO) >= 0);
    close(saved_stderr);
    assert_int_equal(lseek(fileno(capture), 0, SEEK_SET), 0);
    ssize_t length = read(fileno(capture), text, sizeof text - 1);
    assert_int_equal(fclose(capture), 0);
    text[length > 0 ? length : 0] = '\0';
    return text;
}
