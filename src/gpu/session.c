/* Finding, opening and closing the back ends, and taking turns on them. */
#include "gpu/session.h"

#include "base/error.h"
#include "base/try.h"
#include "gpu/resident.h"
#include "os/mutex.h"
#include "os/thread.h"

#include <stdio.h>

typedef enum stage { UNTOUCHED, FINDING, KNOWN } stage;

typedef struct gate {
    fm_mutex mutex;
    _Atomic stage stage;
    bool is_forked; /* from a process that had touched the driver */
    /* Once KNOWN, these and the devices are read without the mutex. */
    fulmen_status status;
    int count;
    char why_not[400];
} gate;

static gate gates[2] = {{.mutex = FM_MUTEX_INIT}, {.mutex = FM_MUTEX_INIT}};
static fm_session sessions[2];

static gate *gate_of(fulmen_backend backend) {
    return &gates[backend == FULMEN_BACKEND_CUDA];
}

fm_session *fm_session_of(fulmen_backend backend) {
    return &sessions[backend == FULMEN_BACKEND_CUDA];
}

static const fm_gpu_backend *functions_of(fulmen_backend backend) {
    return backend == FULMEN_BACKEND_CUDA ? &fm_cuda_backend : &fm_wgpu_backend;
}

const char *fm_backend_name(fulmen_backend backend) {
    return backend == FULMEN_BACKEND_CPU ? "cpu" : functions_of(backend)->name;
}

static void note_fork(void) {
    for (gate *g = gates; g < gates + FM_COUNT(gates); g++)
        g->is_forked = g->stage != UNTOUCHED;
}

static void watch_forks(void) {
    (void)fm_on_fork_in_child(note_fork);
}

FM_COLD static void find_once(fulmen_backend backend) {
    static fm_once once = FM_ONCE_INIT;
    fm_run_once(&once, watch_forks);
    gate *g = gate_of(backend);
    stage untouched = UNTOUCHED;
    atomic_compare_exchange_strong(&g->stage, &untouched, FINDING);
    fm_lock(&g->mutex);
    if (g->stage != KNOWN) {
        fm_session *session = fm_session_of(backend);
        session->functions = functions_of(backend);
        g->status = session->functions->find(session->devices, &g->count);
        if (g->status != FULMEN_OK)
            (void)snprintf(g->why_not, sizeof g->why_not, "%s", fulmen_last_error());
        g->stage = KNOWN;
    }
    fm_unlock(&g->mutex);
}

fulmen_status fm_gpu_find(fulmen_backend backend, const fm_gpu_device **devices, int *count) {
    const gate *g = gate_of(backend);
    if (g->stage != KNOWN && !g->is_forked) find_once(backend);
    if (g->stage == KNOWN && g->status != FULMEN_OK)
        return FM_FAIL(FULMEN_UNAVAILABLE, "%s", g->why_not);
    if (g->is_forked)
        return FM_FAIL(FULMEN_UNAVAILABLE,
                       "%s cannot be used in a process that was forked after its driver started",
                       fm_backend_name(backend));
    if (devices) *devices = fm_session_of(backend)->devices;
    if (count) *count = g->count;
    return FULMEN_OK;
}

static void free_scratch(const fm_session *session, fm_scratch *scratch) {
    if (scratch->buffer) session->functions->free(scratch->buffer);
    *scratch = (fm_scratch){NULL, 0};
}

void fm_session_free_scratch(fm_session *session) {
    for (fm_role role = FM_ROLE_A; role < FM_ROLES; role++)
        for (int turn = 0; turn < FM_TURNS; turn++)
            free_scratch(session, &session->scratch[role][turn]);
}

fulmen_status fm_session_scratch(fm_session *session, fm_role role, int turn, int64_t bytes,
                                 fm_gpu_buffer **buffer) {
    fm_scratch *scratch = &session->scratch[role][turn];
    if (scratch->bytes < bytes) {
        free_scratch(session, scratch);
        FM_TRY(session->functions->allocate(bytes, buffer));
        *scratch = (fm_scratch){*buffer, bytes};
    }
    *buffer = scratch->buffer;
    return FULMEN_OK;
}

static void close_device(fm_session *session) {
    if (!session->is_open) return;
    fm_session_free_scratch(session);
    fm_evict_residents(session);
    session->functions->close();
    session->is_open = false;
}

bool fm_session_visit(fulmen_backend backend) {
    gate *g = gate_of(backend);
    if (!g->is_forked) fm_lock(&g->mutex);
    return !g->is_forked;
}

fulmen_status fm_gpu_enter(fulmen_backend backend, const fm_gpu_backend **functions) {
    FM_TRY(fm_gpu_find(backend, NULL, NULL));
    fm_lock(&gate_of(backend)->mutex);
    fm_session *session = fm_session_of(backend);
    fulmen_status status = session->is_open ? FULMEN_OK : session->functions->open();
    if (status != FULMEN_OK) return fm_gpu_leave(backend, status);
    session->is_open = true;
    if (functions) *functions = session->functions;
    return FULMEN_OK;
}

fulmen_status fm_gpu_leave(fulmen_backend backend, fulmen_status status) {
    /* Nothing on the device can be trusted now, so the next call starts afresh. */
    if (status == FULMEN_DEVICE_ERROR) close_device(fm_session_of(backend));
    fm_unlock(&gate_of(backend)->mutex);
    return status;
}

void fm_gpu_release(void) {
    for (size_t i = 0; i < FM_COUNT(gates); i++) {
        gate *g = &gates[i];
        if (g->stage != KNOWN || g->is_forked || !fm_try_lock(&g->mutex)) continue;
        fm_session_free_scratch(&sessions[i]);
        if (!sessions[i].residents) close_device(&sessions[i]);
        fm_unlock(&g->mutex);
    }
}
