/* Reading the kernel's one-line files. */
#ifndef FM_OS_LINUX_FILE_H
#define FM_OS_LINUX_FILE_H

#include <stdbool.h>
#include <stddef.h>

enum { FM_PATH_BYTES = 1024 };

/* Reads the first line of folder/name, without its newline and cut to fit. */
bool fm_read_line(const char *folder, const char *name, char *line, size_t capacity);

#endif
