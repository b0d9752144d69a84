#include "os/mapping.h"

#include "base/arith.h"
#include "os/file_error.h"
#include "os/windows/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static uint64_t join(DWORD high, DWORD low) {
    return (uint64_t)high << 32 | low;
}

static fulmen_status map_view(HANDLE file, const char *label, const void **data) {
    HANDLE section = CreateFileMappingW(file, NULL, PAGE_READONLY, 0, 0, NULL);
    *data = section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0) : NULL;
    const fulmen_status status =
        *data ? FULMEN_OK : fm_file_error("map", label, fm_windows_error());
    if (section) CloseHandle(section);
    return status;
}

static fulmen_status map_handle(HANDLE file, const char *label, fm_mapping *mapping) {
    BY_HANDLE_FILE_INFORMATION about;
    if (GetFileType(file) != FILE_TYPE_DISK) return fm_file_error("map", label, FM_NOT_A_FILE);
    if (!GetFileInformationByHandle(file, &about))
        return fm_file_error("read", label, fm_windows_error());
    if (about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY)
        return fm_file_error("read", label, strerror(EISDIR));

    const uint64_t bytes = join(about.nFileSizeHigh, about.nFileSizeLow);
    const void *data = NULL;
    const fulmen_status status = bytes ? map_view(file, label, &data) : FULMEN_OK;
    if (status != FULMEN_OK) return status;
    const FILETIME written = about.ftLastWriteTime;
    const uint64_t version = fm_mix(join(written.dwHighDateTime, written.dwLowDateTime),
                                    join(about.nFileIndexHigh, about.nFileIndexLow));
    *mapping = (fm_mapping){data, (size_t)bytes, fm_mix(version, bytes)};
    return FULMEN_OK;
}

fulmen_status fm_map_file(const char *path, const char *label, fm_mapping *mapping) {
    wchar_t *wide = fm_widen_path(path);
    if (!wide) return fm_file_error("read", label, fm_windows_error());
    /* The last flag lets a folder be opened, so that the message can say that it is one. */
    HANDLE file = CreateFileW(wide, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    const bool is_open = file != INVALID_HANDLE_VALUE;
    const fulmen_status status = is_open ? map_handle(file, label, mapping)
                                         : fm_file_error("read", label, fm_windows_error());
    if (is_open) CloseHandle(file);
    free(wide);
    return status;
}

void fm_unmap_file(fm_mapping mapping) {
    if (mapping.data) UnmapViewOfFile(mapping.data);
}

/* Unlocking pages that are not locked is the documented way to take them out of the working set. */
void fm_release_pages(const void *data, size_t bytes) {
    if (bytes) VirtualUnlock((void *)data, bytes);
}
