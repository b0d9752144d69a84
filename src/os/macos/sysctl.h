/* The numbers that macOS tells by name. */
#ifndef FM_OS_MACOS_SYSCTL_H
#define FM_OS_MACOS_SYSCTL_H

#include "base/compiler.h"

#include <stdint.h>
#include <sys/sysctl.h>

/* 0 if there is none of that name. Some have four bytes and some eight; every Mac is little-endian,
 * so either kind can be read into the same word. */
FM_INLINE int64_t fm_sysctl_number(const char *name) {
    int64_t number = 0;
    size_t bytes = sizeof number;
    return sysctlbyname(name, &number, &bytes, NULL, 0) == 0 ? number : 0;
}

#endif
