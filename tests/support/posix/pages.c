#include "support/pages.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

size_t page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

void *reserve_pages(size_t bytes) {
    void *start = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

void release_pages(void *start, size_t bytes) {
    munmap(start, bytes);
}

bool allow_pages(void *start, size_t bytes) {
    return mprotect(start, bytes, PROT_READ | PROT_WRITE) == 0;
}

bool forbid_pages(void *start, size_t bytes) {
    return mprotect(start, bytes, PROT_NONE) == 0;
}

void report_next_fault(void (*report)(int signal)) {
    struct sigaction on_fault = {.sa_handler = report, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGSEGV, &on_fault, NULL);
}
