#include "support/pages.h"

#include <signal.h>
#include <windows.h>

size_t page_size(void) {
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwPageSize;
}

void *reserve_pages(size_t bytes) {
    return VirtualAlloc(NULL, bytes, MEM_RESERVE, PAGE_NOACCESS);
}

void release_pages(void *start, size_t bytes) {
    (void)bytes;
    VirtualFree(start, 0, MEM_RELEASE);
}

bool allow_pages(void *start, size_t bytes) {
    return VirtualAlloc(start, bytes, MEM_COMMIT, PAGE_READWRITE) != NULL;
}

bool forbid_pages(void *start, size_t bytes) {
    DWORD before = 0;
    return !bytes || VirtualProtect(start, bytes, PAGE_NOACCESS, &before);
}

/* Windows resets a handler before it calls it. */
void report_next_fault(void (*report)(int signal)) {
    (void)signal(SIGSEGV, report);
}
