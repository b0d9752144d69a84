/* How every system words its refusal of a file. */
#ifndef FM_OS_FILE_ERROR_H
#define FM_OS_FILE_ERROR_H

#include "base/error.h"

#define FM_NOT_A_FILE "it is a pipe or a device; save it as a file first"

FM_INLINE fulmen_status fm_file_error(const char *verb, const char *label, const char *cause) {
    return FM_FAIL(FULMEN_IO_ERROR, "cannot %s %s: %s", verb, label, cause);
}

#endif
