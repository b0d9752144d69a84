#include "support/hosts.h"

#include "support/harness.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static void note_count(int *largest, int count) {
    if (count > *largest) *largest = count;
}

void for_in_order(void *host, int count, void (*task)(void *, int), void *job) {
    note_count(host, count);
    for (int i = 0; i < count; i++)
        task(job, i);
}

void for_in_reverse(void *host, int count, void (*task)(void *, int), void *job) {
    note_count(host, count);
    for (int i = count - 1; i >= 0; i--)
        task(job, i);
}

typedef struct host_thread {
    pthread_t thread;
    void (*task)(void *, int);
    void *job;
    int index;
} host_thread;

static void *run_host_thread(void *argument) {
    const host_thread *e = argument;
    e->task(e->job, e->index);
    return NULL;
}

void for_on_threads(void *host, int count, void (*task)(void *, int), void *job) {
    note_count(host, count);
    host_thread *threads = must_allocate((size_t)count * sizeof *threads);
    for (int i = 0; i < count; i++) {
        threads[i] = (host_thread){.task = task, .job = job, .index = i};
        assert_int_equal(pthread_create(&threads[i].thread, NULL, run_host_thread, &threads[i]), 0);
    }
    for (int i = 0; i < count; i++)
        pthread_join(threads[i].thread, NULL);
    free(threads);
}

typedef struct receipt {
    const ledger *books;
    size_t bytes;
} receipt;

enum { PREFIX = sizeof(receipt) + 1 };

static void *allocate(void *host, size_t bytes) {
    ledger *books = host;
    long long request = ++books->requests;
    if (books->fail_from && request >= books->fail_from) return NULL;
    long long held = atomic_fetch_add(&books->bytes, (long long)bytes) + (long long)bytes;
    long long peak = atomic_load(&books->peak_bytes);
    while (held > peak && !atomic_compare_exchange_weak(&books->peak_bytes, &peak, held))
        continue;
    receipt *block = must_allocate(PREFIX + bytes);
    *block = (receipt){books, bytes};
    return memset((char *)block + PREFIX, 0xff, bytes);
}

static void release(void *host, void *memory, size_t bytes) {
    ledger *books = host;
    receipt *block = (void *)((char *)memory - PREFIX);
    if (block->books != books || block->bytes != bytes) books->wrong_releases++;
    books->bytes -= (long long)bytes;
    free(block);
}

void install_ledger(ledger *books) {
    fulmen_allocator allocator = {sizeof allocator, allocate, release, books};
    assert_int_equal(fulmen_set_allocator(&allocator), FULMEN_OK);
}
