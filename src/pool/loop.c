#include "pool/loop.h"

#include "os/thread.h"

#include <assert.h>

void fm_open_loop(fm_loop *loop, int threads, int64_t count, fm_task_fn *task, const void *job) {
    assert(threads > 1 && threads <= FULMEN_MAX_THREADS && threads <= count);
    assert(fm_first_vacancy(loop) == 0);
    loop->task = task;
    loop->job = job;
    loop->count = count;
    loop->float_state = fm_get_float_state();
    atomic_store_explicit(&loop->next_task, threads, memory_order_relaxed);
    atomic_store_explicit(&loop->new_flags, 0, memory_order_relaxed);
    atomic_store_explicit(&loop->threads, threads, memory_order_relaxed);
    atomic_store_explicit(&loop->finished, 0, memory_order_relaxed);
    for (int first = 0; first < threads; first += 64) {
        uint64_t bits = threads - first < 64 ? (UINT64_C(1) << (threads - first)) - 1 : UINT64_MAX;
        if (first == 0) bits &= ~UINT64_C(1);
        atomic_store_explicit(&loop->vacant[first / 64], bits, memory_order_release);
    }
}

bool fm_is_vacant(const fm_loop *loop, int thread) {
    return atomic_load(&loop->vacant[thread / 64]) >> (thread % 64) & 1;
}

int fm_first_vacancy(const fm_loop *loop) {
    for (int word = 0; word < FM_VACANCY_WORDS; word++) {
        const uint64_t bits = atomic_load(&loop->vacant[word]);
        if (bits) return word * 64 + __builtin_ctzll(bits);
    }
    return 0;
}

bool fm_claim_thread(fm_loop *loop, int thread) {
    assert(thread > 0 && thread < FULMEN_MAX_THREADS);
    const uint64_t bit = UINT64_C(1) << (thread % 64);
    return (atomic_fetch_and(&loop->vacant[thread / 64], ~bit) & bit) != 0;
}

/* The fields are read once, since other threads keep writing to their cache line. */
static void run_tasks(fm_loop *loop, int thread) {
    fm_task_fn *const task = loop->task;
    const void *const job = loop->job;
    const int64_t count = loop->count;
    const int threads = atomic_load_explicit(&loop->threads, memory_order_relaxed);
    assert(thread < threads);
    task(job, thread, thread);
    if (count == threads) return;
    for (;;) {
        const int64_t index = atomic_fetch_add_explicit(&loop->next_task, 1, memory_order_relaxed);
        if (index >= count) return;
        task(job, index, thread);
    }
}

fm_float_state fm_help_loop(fm_loop *loop, int thread, fm_float_state own) {
    const fm_float_state callers = loop->float_state;
    fm_change_float_state(own, callers);
    run_tasks(loop, thread);
    const fm_float_state after = fm_get_float_state();
    if (after.flags != callers.flags) atomic_fetch_or(&loop->new_flags, after.flags);
    return after;
}

void fm_leave_loop(fm_loop *loop) {
    atomic_fetch_add_explicit(&loop->finished, 1, memory_order_release);
}

void fm_raise_helpers_flags(const fm_loop *loop) {
    const unsigned new_flags = atomic_load_explicit(&loop->new_flags, memory_order_relaxed);
    if (!new_flags) return;
    fm_float_state state = fm_get_float_state();
    state.flags |= new_flags;
    fm_set_float_state(state);
}

void fm_run_loop(fm_loop *loop) {
    run_tasks(loop, 0);
    int helpers = atomic_load_explicit(&loop->threads, memory_order_relaxed) - 1;
    /* These are claimed one at a time, so that a helper can still take the rest. */
    for (int thread = 0; (thread = fm_first_vacancy(loop));) {
        if (!fm_claim_thread(loop, thread)) continue;
        loop->task(loop->job, thread, 0);
        helpers--;
    }
    for (unsigned turn = 1; atomic_load_explicit(&loop->finished, memory_order_acquire) < helpers;
         turn++)
        fm_spin(turn);
}
