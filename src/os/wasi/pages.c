/* A module's memory is one array that never shrinks, so only malloc can use a block again. */
#include "os/pages.h"

#include <stdlib.h>

void *fm_map_pages(size_t bytes) {
    return malloc(bytes);
}

void fm_unmap_pages(void *memory, size_t bytes) {
    (void)bytes;
    free(memory);
}
