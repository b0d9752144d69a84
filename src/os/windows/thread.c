#include "os/thread.h"

#include "os/affinity.h"
#include "os/windows/groups.h"

#include <stdlib.h>

typedef struct errand {
    void *(*run)(void *);
    void *argument;
    HMODULE library; /* the thread's own reference to the module that holds this code */
} errand;

/* Those that have been started and not yet joined. */
static atomic_int threads;

/* The reference goes in the same call that ends the thread, so no code of ours runs after it. */
static DWORD WINAPI run_errand(void *argument) {
    const errand e = *(errand *)argument;
    free(argument);
    e.run(e.argument);
    FreeLibraryAndExitThread(e.library, 0);
}

/* Where the CPUs are all in one group, the thread keeps the mask that it has from the process. */
static void place(HANDLE thread, const fm_cpu_set *cpus, int index) {
    const GROUP_AFFINITY group = fm_group_for_thread(cpus, index);
    if (__builtin_popcountll(group.Mask) < fm_count_cpus(cpus))
        SetThreadGroupAffinity(thread, &group, NULL);
}

bool fm_start_thread(fm_thread *thread, void *(*run)(void *), void *argument,
                     const fm_placement *placement) {
    HMODULE library = NULL;
    if (!GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (const void *)&threads,
                            &library))
        return false;
    errand *e = malloc(sizeof *e);
    if (e) *e = (errand){run, argument, library};
    *thread = e ? CreateThread(NULL, 0, run_errand, e, 0, NULL) : NULL;
    if (!*thread) {
        free(e);
        FreeLibrary(library);
        return false;
    }
    place(*thread, &placement->wanted, ++threads);
    return true;
}

void fm_join_thread(fm_thread thread) {
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
    threads--;
}

void fm_yield(void) {
    SwitchToThread();
}

void fm_run_once(fm_once *once, void (*run)(void)) {
    BOOL is_first = FALSE;
    if (!InitOnceBeginInitialize((INIT_ONCE *)once, 0, &is_first, NULL) || !is_first) return;
    run();
    InitOnceComplete((INIT_ONCE *)once, 0, NULL);
}

/* There is no fork, so the pool has none to fear. */
bool fm_on_fork_in_child(void (*run)(void)) {
    (void)run;
    return true;
}

void fm_sleep_while(atomic_int *word, int value) {
    WaitOnAddress((void *)word, &value, sizeof value, INFINITE);
}

void fm_wake(atomic_int *word) {
    WakeByAddressSingle((void *)word);
}

void fm_forget_sleepers(void) {
}
