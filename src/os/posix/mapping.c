#include "os/mapping.h"

#include "base/arith.h"
#include "os/cancel.h"
#include "os/file_error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__APPLE__)
#define st_ctim st_ctimespec
#endif

static fulmen_status map_descriptor(int descriptor, const char *label, fm_mapping *mapping) {
    struct stat file;
    if (fstat(descriptor, &file) != 0) return fm_file_error("read", label, strerror(errno));
    if (S_ISDIR(file.st_mode)) return fm_file_error("read", label, strerror(EISDIR));
    if (!S_ISREG(file.st_mode)) return fm_file_error("map", label, FM_NOT_A_FILE);

    size_t bytes = (size_t)file.st_size;
    void *data = bytes ? mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0) : NULL;
    if (data == MAP_FAILED) return fm_file_error("map", label, strerror(errno));
    const uint64_t changed = fm_mix((uint64_t)file.st_ctim.tv_sec, (uint64_t)file.st_ctim.tv_nsec);
    *mapping = (fm_mapping){data, bytes, fm_mix(fm_mix(changed, file.st_ino), bytes)};
    return FULMEN_OK;
}

static fulmen_status map_path(const char *path, const char *label, fm_mapping *mapping) {
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0) return fm_file_error("read", label, strerror(errno));
    fulmen_status status = map_descriptor(descriptor, label, mapping);
    close(descriptor);
    return status;
}

fulmen_status fm_map_file(const char *path, const char *label, fm_mapping *mapping) {
    const int cancel_state = fm_disable_cancel();
    const fulmen_status status = map_path(path, label, mapping);
    fm_restore_cancel(cancel_state);
    return status;
}

void fm_unmap_file(fm_mapping mapping) {
    if (mapping.data) munmap((void *)mapping.data, mapping.bytes);
}

void fm_release_pages(const void *data, size_t bytes) {
    size_t into_page = (uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);
    if (bytes) madvise((char *)data - into_page, into_page + bytes, MADV_DONTNEED);
}
