/* One run of fm_parallel_for, as the threads that share it see it.
 *
 * A helper joins by claiming a vacant thread index i. That gives it task i; the tasks from
 * `threads` on go to whoever asks next. A claim that succeeds also keeps the loop alive, because
 * the caller does not return until every claimed index is finished. A loop that is over has no
 * vacant index, so a helper that comes late is turned away, or else joins the next loop in the same
 * memory, which is just as good. */
#ifndef FM_POOL_LOOP_H
#define FM_POOL_LOOP_H

#include "os/float_mode.h"
#include "pool/pool.h"

#include <stdalign.h>
#include <stdatomic.h>

enum {
    FM_APART = 2 * FM_CACHE_LINE, /* prefetchers fetch lines in pairs */
    FM_VACANCY_WORDS = FULMEN_MAX_THREADS / 64
};

/* With up to 64 threads, all that a helper touches is in the first cache line. */
typedef struct fm_loop {
    alignas(FM_APART) fm_task_fn *task;
    const void *job;
    int64_t count;
    atomic_int_fast64_t next_task;
    fm_float_state float_state; /* the caller's */
    atomic_uint new_flags;      /* floating-point exceptions that helpers raised */
    atomic_int threads;
    atomic_int finished;                       /* thread indices that helpers are done with */
    _Atomic uint64_t vacant[FM_VACANCY_WORDS]; /* one bit for each thread index */
} fm_loop;

/* The caller is thread 0, and the other indices become vacant. */
void fm_open_loop(fm_loop *loop, int threads, int64_t count, fm_task_fn *task, const void *job);

/* Runs the caller's tasks and those of every index that stays vacant, and then waits for the
 * helpers that have joined. */
void fm_run_loop(fm_loop *loop);

/* Raises in this thread the floating-point flags that the helpers raised. */
void fm_raise_helpers_flags(const fm_loop *loop);

bool fm_is_vacant(const fm_loop *loop, int thread);
/* The lowest vacant index; 0 if there is none. */
int fm_first_vacancy(const fm_loop *loop);
bool fm_claim_thread(fm_loop *loop, int thread);

/* Runs the tasks of an index that was claimed. This thread's floating-point state is `own` before,
 * and the result afterwards. */
fm_float_state fm_help_loop(fm_loop *loop, int thread, fm_float_state own);

/* Ends a claim. From then on the helper may only look for vacancies in the loop. */
void fm_leave_loop(fm_loop *loop);

#endif
