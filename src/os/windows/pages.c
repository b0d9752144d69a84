/* Windows keeps its large pages for programs with a privilege, so these are ordinary ones. */
#include "os/pages.h"

#include <windows.h>

void *fm_map_pages(size_t bytes) {
    return VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void fm_unmap_pages(void *memory, size_t bytes) {
    (void)bytes;
    VirtualFree(memory, 0, MEM_RELEASE);
}
