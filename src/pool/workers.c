/* Each worker watches a mailbox of its own. An invitation in it names a loop and a thread index.
 * The worker tries to claim the index, and then invites workers to that index's children in a tree.
 * An invitation is only a hint: nobody waits for it to be read, and nobody takes it back.
 *
 * Index i goes to worker i - 1 if that is idle, and else to any idle worker. If all are busy, the
 * loop is marked as understaffed, and every worker looks at those marks before it goes idle. */
#include "pool/workers.h"

#include "os/affinity.h"
#include "os/clock.h"
#include "os/thread.h"

#include <assert.h>
#include <string.h>

/* A mailbox holds one of these, or an invitation, which is positive. */
enum { IDLE = 0, ASLEEP = -1, BUSY = -2, QUIT = -3 };

typedef struct invitation {
    int loop, thread, threads;
    const void *job; /* to prefetch, so that its cache misses overlap that of the loop */
    int callers_cpu;
} invitation;

typedef struct worker {
    alignas(FM_APART) atomic_int mailbox;
    /* These two come with an invitation. Concurrent callers may mix them up, which is harmless. */
    atomic_int callers_cpu;
    const void *_Atomic job;
    int64_t stepped_aside_at;
    fm_thread thread;
} worker;

fm_loop fm_loops[FM_MOST_LOOPS];

static struct {
    /* A lone caller does not write to this line, so it stays in every worker's cache. */
    alignas(FM_APART) _Atomic uint64_t understaffed; /* one bit for each loop */
    atomic_int started;
    atomic_bool is_starting;
    worker workers[FULMEN_MAX_THREADS - 1];
} pool;

/* An invitation is three fields of one word: the team's size, and below it the place, which is a
 * byte each for the loop and the thread index. */
enum { PLACE_BITS = 16, PLACE_MASK = (1 << PLACE_BITS) - 1 };
static_assert(FULMEN_MAX_THREADS <= 256, "a thread index must fit in a byte");

static int encode(const invitation *i) {
    return i->threads << PLACE_BITS | i->loop << 8 | i->thread;
}

static invitation decode(const worker *w, int mail) {
    return (invitation){.loop = (mail & PLACE_MASK) >> 8,
                        .thread = mail & 255,
                        .threads = mail >> PLACE_BITS,
                        .job = atomic_load_explicit(&w->job, memory_order_relaxed),
                        .callers_cpu = atomic_load_explicit(&w->callers_cpu, memory_order_relaxed)};
}

/* Returns false if the worker has something else to do. An unread invitation to the same place
 * merges with this one, so a worker that is slow to wake keeps its index in a stream of calls. */
static bool post(worker *w, const invitation *i) {
    const int mail = encode(i);
    int found = atomic_load(&w->mailbox);
    do {
        const bool is_same_place = found > 0 && ((found ^ mail) & PLACE_MASK) == 0;
        if (found != IDLE && found != ASLEEP && !is_same_place) return false;
        atomic_store_explicit(&w->job, i->job, memory_order_relaxed);
        atomic_store_explicit(&w->callers_cpu, i->callers_cpu, memory_order_relaxed);
    } while (!atomic_compare_exchange_weak(&w->mailbox, &found, found > mail ? found : mail));
    if (found == ASLEEP) fm_wake(&w->mailbox);
    return true;
}

/* The last workers are tried first, as they are the least likely to be another index's choice. */
static bool post_to_any(const invitation *i) {
    for (int index = fm_count_workers() - 1; index >= 0; index--)
        if (post(&pool.workers[index], i)) return true;
    return false;
}

/* Returns false if every worker is busy. */
static bool invite(const invitation *i) {
    if (i->thread <= fm_count_workers() && post(&pool.workers[i->thread - 1], i)) return true;
    if (!fm_is_vacant(&fm_loops[i->loop], i->thread) || post_to_any(i)) return true;
    atomic_fetch_or(&pool.understaffed, UINT64_C(1) << i->loop);
    /* A worker may have gone idle just too early to see that mark. */
    return post_to_any(i);
}

static void invite_children(invitation i) {
    const int first = i.thread * FM_FAN_OUT + 1;
    for (i.thread = first; i.thread < first + FM_FAN_OUT && i.thread < i.threads; i.thread++)
        if (!invite(&i)) return;
}

void fm_invite_workers(int loop) {
    const fm_loop *l = &fm_loops[loop];
    invite_children((invitation){.loop = loop,
                                 .threads = atomic_load_explicit(&l->threads, memory_order_relaxed),
                                 .job = l->job,
                                 .callers_cpu = fm_current_cpu()});
}

void fm_end_invitation(int loop) {
    const uint64_t bit = UINT64_C(1) << loop;
    if (atomic_load_explicit(&pool.understaffed, memory_order_relaxed) & bit)
        atomic_fetch_and(&pool.understaffed, ~bit);
}

/* A worker that finds a vacancy in an understaffed loop invites itself to it. */
static void look_for_vacancy(worker *w) {
    for (uint64_t loops = atomic_load(&pool.understaffed); loops; loops &= loops - 1) {
        invitation i = decode(w, 0);
        i.loop = __builtin_ctzll(loops);
        i.thread = fm_first_vacancy(&fm_loops[i.loop]);
        if (!i.thread) continue;
        i.threads = atomic_load_explicit(&fm_loops[i.loop].threads, memory_order_relaxed);
        post(w, &i);
        return;
    }
}

/* A scheduler may wake a worker on its caller's CPU. If the two then take turns there, both look
 * too warm to move, and other CPUs stay idle. A worker that sleeps is placed anew when it is woken.
 * Changing its affinity for a moment would move it at once, but could overwrite a mask that the
 * host sets in that moment. Where there is no better CPU, sleeping only makes the caller pay for
 * waking, so it is not tried again at once. */
static bool should_step_aside(worker *w) {
    const int callers_cpu = atomic_load_explicit(&w->callers_cpu, memory_order_relaxed);
    if (callers_cpu < 0 || callers_cpu != fm_current_cpu()) return false;
    const int64_t now = fm_now();
    if (now - w->stepped_aside_at < FM_SPIN_NS) return false;
    w->stepped_aside_at = now;
    return true;
}

/* Returns an invitation or QUIT, and leaves it in the mailbox. */
static int await_mail(worker *w) {
    int64_t deadline = 0;
    for (unsigned turn = 1;; turn++) {
        int mail = atomic_load_explicit(&w->mailbox, memory_order_relaxed);
        if (mail > 0 || mail == QUIT) return mail;
        if (mail == ASLEEP) {
            fm_sleep_while(&w->mailbox, ASLEEP);
        } else if (turn % FM_TURNS_PER_YIELD) {
            fm_pause();
        } else if (!deadline) {
            deadline = fm_now() + FM_SPIN_NS;
        } else if (fm_now() < deadline && !should_step_aside(w)) {
            fm_yield();
        } else {
            atomic_compare_exchange_strong(&w->mailbox, &mail, ASLEEP);
        }
    }
}

static void *work(void *argument) {
    enum { JOB_LINES = 10 };
    worker *w = argument;
    fm_float_state float_state = fm_get_float_state();
    for (;;) {
        look_for_vacancy(w);
        int mail = await_mail(w);
        if (mail == QUIT) return NULL;
        invitation i = decode(w, mail);
        fm_loop *loop = &fm_loops[i.loop];
        if (!atomic_compare_exchange_strong(&w->mailbox, &mail, BUSY)) continue;
        for (int line = 0; line < JOB_LINES; line++)
            __builtin_prefetch((const char *)i.job + (ptrdiff_t)line * FM_CACHE_LINE);
        const bool has_joined = fm_claim_thread(loop, i.thread);
        /* The invitation may be from an earlier loop. A worker that comes too late still passes it
         * on, or else a stream of brief calls would never wake the whole tree. */
        if (has_joined) i.threads = atomic_load_explicit(&loop->threads, memory_order_relaxed);
        invite_children(i);
        if (has_joined) float_state = fm_help_loop(loop, i.thread, float_state);
        /* The worker is idle before its caller can return, so that the next call finds it so. */
        int busy = BUSY;
        atomic_compare_exchange_strong(&w->mailbox, &busy, IDLE);
        if (has_joined) fm_leave_loop(loop);
    }
}

int fm_count_workers(void) {
    return atomic_load(&pool.started);
}

bool fm_is_first_worker_awake(void) {
    return fm_count_workers() > 0 &&
           atomic_load_explicit(&pool.workers[0].mailbox, memory_order_relaxed) != ASLEEP;
}

/* Workers that exist have OpenMP's places in their masks, unless the host has taken them away. */
void fm_pool_cpus(fm_cpu_set *cpus) {
    fm_process_cpus(cpus, fm_count_workers() == 0);
}

void fm_start_workers(int wanted) {
    assert(wanted < FULMEN_MAX_THREADS);
    if (atomic_exchange(&pool.is_starting, true)) return;
    fm_placement placement;
    fm_thread_cpus(&placement.inherited);
    fm_pool_cpus(&placement.wanted);
    for (int index = fm_count_workers(); index < wanted; index++) {
        worker *w = &pool.workers[index];
        atomic_store(&w->mailbox, IDLE);
        /* It is counted first, so that it either gets a caller's invitation or sees its mark. */
        atomic_store(&pool.started, index + 1);
        if (fm_start_thread(&w->thread, work, w, &placement)) continue;
        atomic_store(&pool.started, index);
        break;
    }
    atomic_store(&pool.is_starting, false);
}

void fm_stop_workers(void) {
    const int started = fm_count_workers();
    for (worker *w = pool.workers; w < pool.workers + started; w++)
        if (atomic_exchange(&w->mailbox, QUIT) == ASLEEP) fm_wake(&w->mailbox);
    for (worker *w = pool.workers; w < pool.workers + started; w++)
        fm_join_thread(w->thread);
    atomic_store(&pool.started, 0);
}

void fm_forget_workers(void) {
    fm_forget_sleepers();
    memset(fm_loops, 0, sizeof fm_loops);
    pool.understaffed = 0;
    pool.started = 0;
    pool.is_starting = false;
}
