/* Files mapped for reading. */
#ifndef FM_OS_MAPPING_H
#define FM_OS_MAPPING_H

#include <fulmen/status.h>

#include <stddef.h>
#include <stdint.h>

typedef struct fm_mapping {
    const void *data; /* NULL for an empty file */
    size_t bytes;
    uint64_t identity; /* a hash of which file it is, and of when that last changed */
} fm_mapping;

/* Maps a whole regular file, and keeps no descriptor. The path is in UTF-8 on Windows too. Messages
 * call the file `label`. */
fulmen_status fm_map_file(const char *path, const char *label, fm_mapping *mapping);
void fm_unmap_file(fm_mapping mapping);

/* Drops from this process the pages that hold a part of a mapping. They come back when read. */
void fm_release_pages(const void *data, size_t bytes);

#endif
