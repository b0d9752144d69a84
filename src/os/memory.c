#include "os/memory.h"

#include "base/arith.h"
#include "os/cancel.h"
#include "os/pages.h"

#include <stdatomic.h>
#include <stdlib.h>

#define SMALL_SCRATCH (192 * FM_KIB)

/* Sits just before the memory that the caller gets. */
typedef struct header {
    fulmen_allocator from;
    char *start;
    size_t bytes;
} header;

enum { OVERHEAD = sizeof(header) + FM_CACHE_LINE };

static void *system_allocate(void *host, size_t bytes) {
    (void)host;
    return bytes < (size_t)FM_HUGE_PAGE ? malloc(bytes) : fm_map_pages(bytes);
}

static void system_release(void *host, void *memory, size_t bytes) {
    (void)host;
    if (bytes < (size_t)FM_HUGE_PAGE)
        free(memory);
    else
        fm_unmap_pages(memory, bytes);
}

static const fulmen_allocator system_allocator = {.allocate = system_allocate,
                                                  .release = system_release};

/* Readers take no lock, so a fork cannot leave one held: they retry if `version` moved or is odd.
 */
static struct {
    atomic_uint version;
    void *(*_Atomic allocate)(void *, size_t);
    void (*_Atomic release)(void *, void *, size_t);
    void *_Atomic host;
} current = {0, system_allocate, system_release, NULL};

void fm_use_allocator(const fulmen_allocator *allocator) {
    if (!allocator) allocator = &system_allocator;
    unsigned even = 0;
    do
        even = current.version & ~1U;
    while (!atomic_compare_exchange_weak(&current.version, &even, even + 1));
    current.allocate = allocator->allocate;
    current.release = allocator->release;
    current.host = allocator->host;
    current.version = even + 2;
}

static fulmen_allocator current_allocator(void) {
    for (;;) {
        unsigned even = current.version & ~1U;
        fulmen_allocator copy = {sizeof copy, current.allocate, current.release, current.host};
        if (current.version == even) return copy;
    }
}

static void *allocate_from(fulmen_allocator from, int64_t total) {
    if ((uint64_t)total > PTRDIFF_MAX) return NULL; /* where addresses have 32 bits */
    const int cancel_state = fm_disable_cancel();
    char *start = from.allocate(from.host, (size_t)total);
    fm_restore_cancel(cancel_state);
    if (!start) return NULL;
    char *memory = start + sizeof(header);
    memory += -(uintptr_t)memory % FM_CACHE_LINE;
    ((header *)memory)[-1] = (header){from, start, (size_t)total};
    return memory;
}

void *fm_allocate(int64_t bytes) {
    if (bytes > INT64_MAX / 2) return NULL;
    return allocate_from(current_allocator(), bytes + OVERHEAD);
}

void *fm_allocate_scratch(int64_t bytes) {
    fulmen_allocator from = current_allocator();
    bool huge = from.allocate == system_allocate && bytes > SMALL_SCRATCH;
    return allocate_from(from, fm_align(bytes + OVERHEAD, huge ? FM_HUGE_PAGE : 1));
}

int64_t fm_usable_bytes(const void *memory) {
    const header *h = (const header *)memory - 1;
    return h->start + h->bytes - (const char *)memory;
}

bool fm_is_from_system(const void *memory) {
    return ((const header *)memory)[-1].from.release == system_release;
}

void fm_free(void *memory) {
    if (!memory) return;
    header h = ((header *)memory)[-1];
    const int cancel_state = fm_disable_cancel();
    h.from.release(h.from.host, h.start, h.bytes);
    fm_restore_cancel(cancel_state);
}
