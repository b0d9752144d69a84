#include "os/pages.h"

#include <sys/mman.h>
#include <unistd.h>

void *fm_map_pages(size_t bytes) {
    size_t mapped = bytes + FM_HUGE_PAGE;
    char *start = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    size_t before = -(uintptr_t)start % FM_HUGE_PAGE;
    size_t end = before + (size_t)fm_align((int64_t)bytes, sysconf(_SC_PAGESIZE));
    if (before) munmap(start, before);
    munmap(start + end, mapped - end);
#if defined(MADV_HUGEPAGE)
    madvise(start + before, bytes, MADV_HUGEPAGE);
#endif
    return start + before;
}

void fm_unmap_pages(void *memory, size_t bytes) {
    munmap(memory, bytes);
}
