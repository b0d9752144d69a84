/* The caller's side of a parallel-for: whether to seek help, and from whom. */
#include "pool/pool.h"

#include "base/arith.h"
#include "os/cancel.h"
#include "os/clock.h"
#include "os/thread.h"
#include "pool/workers.h"

#include <assert.h>

/* Workers never touch this line. */
static struct {
    alignas(FM_APART) _Atomic uint64_t owned; /* one bit for each of fm_loops */
    atomic_int_fast64_t alone_until;          /* the end of the last call that woke nobody */
    atomic_int shared_threads;
    atomic_bool survives_fork;
} callers;

static void reset_after_fork(void) {
    fm_forget_workers();
    callers.owned = 0;
}

static void watch_forks(void) {
    callers.survives_fork = fm_on_fork_in_child(reset_after_fork);
}

static bool survives_fork(void) {
    static fm_once once = FM_ONCE_INIT;
    if (!callers.survives_fork) fm_run_once(&once, watch_forks);
    return callers.survives_fork;
}

/* Waking costs more than it saves one brief call, but pays when more follow on its heels. */
static bool is_worth_waking(void) {
    if (fm_is_first_worker_awake()) return true;
    const int64_t alone_until = atomic_load_explicit(&callers.alone_until, memory_order_relaxed);
    return fm_now() - alone_until < FM_SPIN_NS / 2;
}

/* Returns -1 if all loops are taken. *others gets those of the other callers. */
static int take_loop(uint64_t *others) {
    *others = atomic_load_explicit(&callers.owned, memory_order_relaxed);
    while (*others != UINT64_MAX) {
        const int loop = __builtin_ctzll(~*others);
        if (atomic_compare_exchange_weak(&callers.owned, others, *others | UINT64_C(1) << loop))
            return loop;
    }
    return -1;
}

/* A call always gets workers for its own team. Those for concurrent calls are added to them, up to
 * the size that fm_size_pool has set. */
static int workers_wanted(int threads, uint64_t others) {
    const int most = atomic_load_explicit(&callers.shared_threads, memory_order_relaxed) - 1;
    int wanted = threads - 1;
    if (!others || wanted >= most || fm_count_workers() >= most) return wanted;
    for (; others; others &= others - 1)
        wanted += (int)fm_max(fm_loops[__builtin_ctzll(others)].threads - 1, 0);
    return (int)fm_min(wanted, most);
}

/* Returns false, having run no task, if the pool cannot help. */
static bool run_on_pool(int threads, int64_t count, fm_task_fn *task, const void *job) {
    uint64_t others = 0;
    const int index = survives_fork() ? take_loop(&others) : -1;
    if (index < 0) return false;
    const int wanted = workers_wanted(threads, others);
    if (fm_count_workers() < wanted) fm_start_workers(wanted);
    fm_loop *loop = &fm_loops[index];
    fm_open_loop(loop, threads, count, task, job);
    fm_invite_workers(index);
    fm_run_loop(loop);
    fm_raise_helpers_flags(loop);
    fm_end_invitation(index);
    atomic_fetch_and(&callers.owned, ~(UINT64_C(1) << index));
    return true;
}

static void help_on_host(void *loop, int thread) {
    const fm_float_state own = fm_get_float_state();
    fm_change_float_state(fm_help_loop(loop, thread, own), own);
}

/* The host runs each thread index exactly once, so none needs to be claimed. */
static void run_on_host(const fm_team *team, int threads, int64_t count, fm_task_fn *task,
                        const void *job) {
    fm_loop loop = {0};
    fm_open_loop(&loop, threads, count, task, job);
    const int cancel_state = fm_disable_cancel();
    team->host_for(team->host, threads, help_on_host, &loop);
    fm_restore_cancel(cancel_state);
    fm_raise_helpers_flags(&loop);
}

void fm_parallel_for(const fm_team *team, int64_t count, fm_task_fn *task, const void *job) {
    assert(team->threads <= FULMEN_MAX_THREADS);
    const int threads = (int)fm_min(team->threads, count);
    if (threads > 1 && team->host_for) {
        run_on_host(team, threads, count, task, job);
        return;
    }
    if (threads > 1 && (!team->is_brief || is_worth_waking()) &&
        run_on_pool(threads, count, task, job))
        return;
    for (int64_t index = 0; index < count; index++)
        task(job, index, 0);
    if (threads > 1) atomic_store_explicit(&callers.alone_until, fm_now(), memory_order_relaxed);
}

void fm_size_pool(int threads) {
    assert(threads > 0 && threads <= FULMEN_MAX_THREADS);
    callers.shared_threads = threads;
}

void fm_stop_pool(void) {
    uint64_t none = 0;
    if (!fm_count_workers() || !atomic_compare_exchange_strong(&callers.owned, &none, UINT64_MAX))
        return;
    fm_stop_workers();
    callers.owned = 0;
}

/* After dlclose, a worker would wake in code that is gone. Where the workers hold the library, this
 * meets them only as the process ends, when the system may have killed them in mid-step. */
__attribute__((destructor)) static void unload(void) {
    if (!FM_THREADS_HOLD_LIBRARY) fm_stop_pool();
}
