#include "support/harness.h"
#include "support/process.h"

void capture_stderr(void) {
    skip_for_lack_of("dup2, to capture standard error with");
}

const char *captured_stderr(void) {
    return "";
}
