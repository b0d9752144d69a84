#include "os/linux/file.h"

#include "os/cancel.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool fm_read_line(const char *folder, const char *name, char *line, size_t capacity) {
    char path[FM_PATH_BYTES];
    if ((size_t)snprintf(path, sizeof path, "%s/%s", folder, name) >= sizeof path) return false;
    const int cancel_state = fm_disable_cancel();
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = file < 0 ? 0 : read(file, line, capacity - 1);
    if (file >= 0) close(file);
    fm_restore_cancel(cancel_state);
    if (length <= 0) return false;
    line[length] = 0;
    line[strcspn(line, "\n")] = 0;
    return true;
}
