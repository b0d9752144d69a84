#include "support/pages.h"

#include <stdlib.h>

size_t page_size(void) {
    return 4096;
}

void *reserve_pages(size_t bytes) {
    void *start = NULL;
    return posix_memalign(&start, page_size(), bytes) == 0 ? start : NULL;
}

void release_pages(void *start, size_t bytes) {
    (void)bytes;
    free(start);
}

bool allow_pages(void *start, size_t bytes) {
    (void)start, (void)bytes;
    return true;
}

bool forbid_pages(void *start, size_t bytes) {
    (void)start, (void)bytes;
    return true;
}

void report_next_fault(void (*report)(int signal)) {
    (void)report;
}
