#include "api/threads.h"

#include "base/arith.h"
#include "base/error.h"
#include "os/affinity.h"
#include "os/clock.h"
#include "os/quota.h"
#include "os/ranks.h"
#include "os/topology.h"
#include "pool/pool.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* How often calls that want more threads than there are CPUs look whether the mask has grown. */
enum { RECOUNT_NS = 100000000 };

typedef enum source { CALL, OWN_VARIABLE, OMP_VARIABLE, AFFINITY, CORES, QUOTA, RANKS } source;

static const char *const source_names[] = {
    [CALL] = "fulmen_set_threads",      [OWN_VARIABLE] = "FULMEN_NUM_THREADS",
    [OMP_VARIABLE] = "OMP_NUM_THREADS", [AFFINITY] = "CPU affinity",
    [CORES] = "physical cores",         [QUOTA] = "cgroup quota"};

/* It fits in one atomic word, so that the count and its source always change together. */
typedef struct choice {
    int16_t threads, source;
} choice;

atomic_bool fm_may_oversubscribe;
const char *fm_system_root = "";

/* These three are written only by fm_init_threads. */
static choice from_environment; /* with 0 threads if no variable is set */
static fm_ranks ranks;
static atomic_int *usable_default;

static _Atomic choice current;
static atomic_int process_cpus;
static atomic_int_fast64_t counted_at;

static choice choose(int64_t threads, source from) {
    return (choice){(int16_t)fm_min(threads, FULMEN_MAX_THREADS), (int16_t)from};
}

/* A positive number that ends the text or is followed by `stop`; else 0. */
static int64_t parse_count(const char *text, char stop) {
    char *end = NULL;
    int64_t count = strtoll(text, &end, 10);
    end += strspn(end, " \t\r\n");
    return count > 0 && (!*end || *end == stop) ? count : 0;
}

static choice read_environment(void) {
    const char *own = getenv("FULMEN_NUM_THREADS"), *omp = getenv("OMP_NUM_THREADS");
    if (own && *own) {
        const int64_t count = parse_count(own, 0);
        if (count > 0 && count <= FULMEN_MAX_THREADS) return choose(count, OWN_VARIABLE);
        fm_print_line("ignoring FULMEN_NUM_THREADS=%s: expected a number from 1 to %d",
                      fm_quote(own).text, FULMEN_MAX_THREADS);
    }
    return choose(omp ? parse_count(omp, ',') : 0, OMP_VARIABLE);
}

/* One thread keeps a core's multiply-add units busy. A second on the same core would add none, and
 * would take half of the L1 and L2 that the blocks are sized for. `cpus` is overwritten. */
static choice choose_for_machine(fm_cpu_set *cpus) {
    const int cores = fm_count_cores(fm_system_root, cpus), quota = fm_cgroup_cpus(fm_system_root);
    choice best = choose(cores, cores < fm_count_cpus(cpus) ? CORES : AFFINITY);
    if (quota && quota < best.threads) best = choose(quota, QUOTA);
    if (ranks.count < 2) return best;
    /* Ranks that are bound apart have no more than their share already. */
    fm_launcher_cpus(cpus);
    const int64_t shared = fm_min(fm_count_cores(fm_system_root, cpus), quota ? quota : INT64_MAX);
    const int64_t share = fm_max(shared / ranks.count, 1);
    return share < best.threads ? choose(share, RANKS) : best;
}

static int within_cpus(int threads) {
    return fm_may_oversubscribe ? threads : (int)fm_min(threads, process_cpus);
}

fm_thread_count fm_default_threads(void) {
    const choice c = atomic_load(&current);
    return (fm_thread_count){c.threads, c.source == RANKS ? ranks.source : source_names[c.source]};
}

/* There is no lock, which a fork could leave held. If two threads race here, the one that stores
 * last finds that its value is stale, and stores again. */
static void publish_default(void) {
    for (int stored = 0, usable = 0; (usable = within_cpus(fm_default_threads().threads)) != stored;
         stored = usable) {
        *usable_default = usable;
        fm_size_pool(usable);
    }
}

static void count_cpus(fm_cpu_set *cpus) {
    counted_at = fm_now();
    fm_pool_cpus(cpus);
    process_cpus = fm_count_cpus(cpus);
}

void fm_set_default_threads(int threads) {
    assert(usable_default && threads >= 0 && threads <= FULMEN_MAX_THREADS);
    choice chosen = threads ? choose(threads, CALL) : from_environment;
    if (!threads || threads > process_cpus) {
        fm_cpu_set cpus;
        count_cpus(&cpus);
        if (!chosen.threads) chosen = choose_for_machine(&cpus);
    }
    atomic_store(&current, chosen);
    publish_default();
}

void fm_init_threads(atomic_int *usable) {
    usable_default = usable;
    from_environment = read_environment();
    ranks = fm_local_ranks();
    fm_set_default_threads(0);
}

FM_COLD FM_NOINLINE static void recount_cpus(void) {
    fm_cpu_set cpus;
    count_cpus(&cpus);
    publish_default();
}

int fm_usable_threads(int threads) {
    assert(usable_default && threads >= 0 && threads <= FULMEN_MAX_THREADS);
    if (!threads) threads = fm_default_threads().threads;
    if (within_cpus(threads) < threads && fm_now() - counted_at > RECOUNT_NS) recount_cpus();
    return within_cpus(threads);
}
