/* Threads, and sleeping on a word. */
#ifndef FM_OS_THREAD_H
#define FM_OS_THREAD_H

#include "base/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>

#if defined(_WIN32) || defined(__wasi__)
typedef void *fm_thread; /* on Windows these two are a HANDLE and an INIT_ONCE */
typedef void *fm_once;
#define FM_ONCE_INIT ((void *)0)
#else
#include <pthread.h>
typedef pthread_t fm_thread;
typedef pthread_once_t fm_once;
#define FM_ONCE_INIT PTHREAD_ONCE_INIT
#endif

/* Whether a thread keeps this library loaded for as long as it runs. Windows cannot wait for a
 * thread to end while it unloads a library, so there the thread has to. */
#if defined(_WIN32)
enum { FM_THREADS_HOLD_LIBRARY = true };
#else
enum { FM_THREADS_HOLD_LIBRARY = false };
#endif

/* Starts a thread that takes none of the host's asynchronous signals. */
struct fm_placement;
bool fm_start_thread(fm_thread *thread, void *(*run)(void *), void *argument,
                     const struct fm_placement *placement);
/* Unlike pthread_join, this is no cancellation point. */
void fm_join_thread(fm_thread thread);
void fm_yield(void);

/* The thread cannot be cancelled inside `run`. */
void fm_run_once(fm_once *once, void (*run)(void));
bool fm_on_fork_in_child(void (*run)(void));

/* Sleeps if *word is `value`, until fm_wake. It may return early. */
void fm_sleep_while(atomic_int *word, int value);
void fm_wake(atomic_int *word);
/* For the child of a fork, in which the sleepers do not exist. */
void fm_forget_sleepers(void);

FM_INLINE void fm_pause(void) {
#if defined(__x86_64__)
    __asm__ volatile("pause");
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

enum { FM_TURNS_PER_YIELD = 256 };

/* One turn of a spin loop. Now and then it gives way, in case the awaited thread shares its CPU. */
FM_INLINE void fm_spin(unsigned turn) {
    if (turn % FM_TURNS_PER_YIELD)
        fm_pause();
    else
        fm_yield();
}

#endif
