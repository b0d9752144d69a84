/* WASI cannot map a file, so it is read into memory. */
#include "os/mapping.h"

#include "base/arith.h"
#include "os/file_error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The memory starts on a page, as a mapping would, so that the file's own alignment holds. */
static fulmen_status read_whole(FILE *file, size_t bytes, const char *label, void **data) {
    enum { PAGE = 4096 };
    if (posix_memalign(data, PAGE, bytes) != 0)
        return fm_file_error("read", label, strerror(ENOMEM));
    if (fread(*data, 1, bytes, file) == bytes) return FULMEN_OK;
    const char *cause = ferror(file) ? strerror(errno) : "it has become shorter";
    free(*data);
    return fm_file_error("read", label, cause);
}

fulmen_status fm_map_file(const char *path, const char *label, fm_mapping *mapping) {
    struct stat about;
    if (stat(path, &about) != 0) return fm_file_error("read", label, strerror(errno));
    if (S_ISDIR(about.st_mode)) return fm_file_error("read", label, strerror(EISDIR));
    if (!S_ISREG(about.st_mode)) return fm_file_error("map", label, FM_NOT_A_FILE);
    if (about.st_size > PTRDIFF_MAX) return fm_file_error("read", label, strerror(EFBIG));

    FILE *file = fopen(path, "rb");
    if (!file) return fm_file_error("read", label, strerror(errno));
    const size_t bytes = (size_t)about.st_size;
    void *data = NULL;
    const fulmen_status status = bytes ? read_whole(file, bytes, label, &data) : FULMEN_OK;
    (void)fclose(file);
    if (status != FULMEN_OK) return status;
    const uint64_t changed =
        fm_mix((uint64_t)about.st_ctim.tv_sec, (uint64_t)about.st_ctim.tv_nsec);
    *mapping = (fm_mapping){data, bytes, fm_mix(fm_mix(changed, about.st_ino), bytes)};
    return FULMEN_OK;
}

void fm_unmap_file(fm_mapping mapping) {
    free((void *)mapping.data);
}

/* The copy is all that there is, so none of it can be dropped. */
void fm_release_pages(const void *data, size_t bytes) {
    (void)data, (void)bytes;
}
