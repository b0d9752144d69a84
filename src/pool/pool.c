#include "pool/pool.h"

#include "base/arith.h"
#include "os/clock.h"
#include "os/float_mode.h"
#include "os/thread.h"

#include <stdalign.h>

enum {
    SPIN_NS = 400000,         /* then a worker sleeps */
    APART = 2 * FM_CACHE_LINE /* prefetchers fetch lines in pairs */
};

/* One run of fm_parallel_for. It lives on the caller's stack. */
typedef struct loop {
    fm_task_fn *task;
    const void *job;
    int64_t count;
    int seats;
    fm_float_state float_state;
    atomic_uint new_flags;
    atomic_int_fast64_t unclaimed; /* tasks below `seats` are never claimed: each has its seat */
} loop;

/* The caller moves IDLE or ASLEEP to POSTED, and may take that back. Only the worker moves POSTED
 * to RUNNING and on to IDLE, so the caller waits for nothing that has not started. */
enum { IDLE, POSTED, RUNNING, ASLEEP, QUIT };

typedef struct worker {
    alignas(APART) atomic_int state;
    loop *posted;
    const void *job;              /* a hint, so that its cache misses overlap those of `posted` */
    atomic_int caller_cpu, seats; /* of the last post */
    int64_t moved_at;
    fm_thread thread;
} worker;

static struct {
    alignas(APART) atomic_bool is_taken; /* guards the rest */
    int started;
    atomic_int_fast64_t alone_until; /* the end of the last brief call that woke nobody */
    worker workers[FULMEN_MAX_THREADS - 1];
} pool;

static void take_seat(loop *l, int seat) {
    l->task(l->job, seat, seat);
    if (l->count == l->seats) return;
    for (;;) {
        int64_t index = atomic_fetch_add_explicit(&l->unclaimed, 1, memory_order_relaxed);
        if (index >= l->count) return;
        l->task(l->job, index, seat);
    }
}

/* Takes a seat on a thread that is not the caller's, and returns its floating-point state. */
static fm_float_state help(loop *l, int seat, fm_float_state own) {
    fm_change_float_state(own, l->float_state);
    take_seat(l, seat);
    fm_float_state after = fm_get_float_state();
    if (after.flags != l->float_state.flags) atomic_fetch_or(&l->new_flags, after.flags);
    return after;
}

static void help_on_host(void *argument, int seat) {
    fm_float_state own = fm_get_float_state();
    fm_change_float_state(help(argument, seat, own), own);
}

/* A scheduler may wake a worker on its caller's CPU. One that gives way there looks idle, and can
 * be left there for many calls while other CPUs have nothing to do. */
static void leave_callers_cpu(worker *w) {
    const int cpu = atomic_load_explicit(&w->caller_cpu, memory_order_relaxed);
    if (cpu != fm_current_cpu()) return;
    const int64_t now = fm_now();
    if (now - w->moved_at < SPIN_NS) return;
    w->moved_at = now;
    fm_leave_cpu(cpu, atomic_load_explicit(&w->seats, memory_order_relaxed));
}

/* Returns POSTED or QUIT. */
static int await_work(worker *w) {
    int64_t deadline = 0;
    for (unsigned turn = 1;; turn++) {
        int state = atomic_load_explicit(&w->state, memory_order_relaxed);
        if (state == POSTED || state == QUIT) return state;
        if (state == ASLEEP) {
            fm_sleep_while(&w->state, ASLEEP);
            leave_callers_cpu(w);
            deadline = 0;
        } else if (turn % FM_TURNS_PER_YIELD) {
            fm_pause();
        } else if (!deadline) {
            leave_callers_cpu(w);
            deadline = fm_now() + SPIN_NS;
        } else if (fm_now() < deadline) {
            fm_yield();
        } else {
            atomic_compare_exchange_strong(&w->state, &state, ASLEEP);
        }
    }
}

static void *work(void *argument) {
    worker *w = argument;
    fm_float_state float_state = fm_get_float_state();
    leave_callers_cpu(w);
    for (int state = 0; (state = await_work(w)) != QUIT;) {
        if (!atomic_compare_exchange_strong(&w->state, &state, RUNNING)) continue;
        for (int line = 0; line < 6; line++)
            __builtin_prefetch((const char *)w->job + (ptrdiff_t)line * FM_CACHE_LINE);
        float_state = help(w->posted, (int)(w - pool.workers) + 1, float_state);
        atomic_store_explicit(&w->state, IDLE, memory_order_release);
    }
    return NULL;
}

static void note_caller(worker *w, int cpu, int seats) {
    atomic_store_explicit(&w->caller_cpu, cpu, memory_order_relaxed);
    atomic_store_explicit(&w->seats, seats, memory_order_relaxed);
}

static void post(worker *w, int state) {
    if (atomic_exchange(&w->state, state) == ASLEEP) fm_wake(&w->state);
}

static bool take_back(worker *w) {
    int posted = POSTED;
    return atomic_load_explicit(&w->state, memory_order_relaxed) == POSTED &&
           atomic_compare_exchange_strong(&w->state, &posted, IDLE);
}

static void await_worker(worker *w) {
    for (unsigned turn = 1; atomic_load_explicit(&w->state, memory_order_acquire) == RUNNING;
         turn++)
        fm_spin(turn);
}

static bool take_pool(void) {
    return !atomic_exchange_explicit(&pool.is_taken, true, memory_order_acquire);
}

static void return_pool(void) {
    atomic_store_explicit(&pool.is_taken, false, memory_order_release);
}

/* The threads do not exist in a child. */
static void forget_workers(void) {
    pool.started = 0;
    return_pool();
}

/* Returns how many of them run. */
static int start_workers(int wanted) {
    static bool survives_fork;
    if (!survives_fork) survives_fork = fm_on_fork_in_child(forget_workers);
    for (; survives_fork && pool.started < wanted; pool.started++) {
        worker *w = &pool.workers[pool.started];
        atomic_store_explicit(&w->state, IDLE, memory_order_relaxed);
        note_caller(w, fm_current_cpu(), wanted + 1);
        if (!fm_start_thread(&w->thread, work, w)) break;
    }
    return (int)fm_min(pool.started, wanted);
}

/* Waking costs more than it saves one brief call, but pays when more follow on its heels. */
static bool is_worth_waking(void) {
    if (pool.started && atomic_load_explicit(&pool.workers->state, memory_order_relaxed) != ASLEEP)
        return true;
    return fm_now() - atomic_load_explicit(&pool.alone_until, memory_order_relaxed) < SPIN_NS / 2;
}

/* Returns false, having done nothing, if the pool cannot help. */
static bool run_on_pool(loop *l, bool is_brief) {
    if (!take_pool()) return false;
    int helpers = !is_brief || is_worth_waking() ? start_workers(l->seats - 1) : 0;
    if (helpers) {
        l->seats = helpers + 1;
        atomic_init(&l->unclaimed, l->seats);
        const int cpu = fm_current_cpu();
        for (worker *w = pool.workers; w < pool.workers + helpers; w++) {
            w->posted = l;
            w->job = l->job;
            note_caller(w, cpu, l->seats);
            post(w, POSTED);
        }
        take_seat(l, 0);
        for (int i = 0; i < helpers; i++)
            if (take_back(&pool.workers[i])) l->task(l->job, i + 1, 0);
        for (int i = 0; i < helpers; i++)
            await_worker(&pool.workers[i]);
    }
    return_pool();
    return helpers > 0;
}

static bool run_with_help(const fm_team *team, int64_t count, fm_task_fn *task, const void *job) {
    int seats = (int)fm_min(team->threads, count);
    alignas(APART) loop l = {task, job, count, seats, fm_get_float_state(), 0, seats};
    if (team->host_for)
        team->host_for(team->host, seats, help_on_host, &l);
    else if (!run_on_pool(&l, team->is_brief))
        return false;
    unsigned new_flags = atomic_load_explicit(&l.new_flags, memory_order_relaxed);
    if (new_flags) {
        fm_float_state state = fm_get_float_state();
        state.flags |= new_flags;
        fm_set_float_state(state);
    }
    return true;
}

void fm_parallel_for(const fm_team *team, int64_t count, fm_task_fn *task, const void *job) {
    const bool wants_help = team->threads > 1 && count > 1;
    if (wants_help && run_with_help(team, count, task, job)) return;
    for (int64_t index = 0; index < count; index++)
        task(job, index, 0);
    if (wants_help) atomic_store_explicit(&pool.alone_until, fm_now(), memory_order_relaxed);
}

void fm_stop_pool(void) {
    if (!take_pool()) return;
    for (int i = 0; i < pool.started; i++)
        post(&pool.workers[i], QUIT);
    for (; pool.started; pool.started--)
        fm_join_thread(pool.workers[pool.started - 1].thread);
    return_pool();
}

/* After dlclose, a worker would wake in code that is gone. */
__attribute__((destructor)) static void unload(void) {
    fm_stop_pool();
}
