/* What a back end keeps between calls. Only the thread that has entered it may touch that. */
#ifndef FM_GPU_SESSION_H
#define FM_GPU_SESSION_H

#include "gpu/gpu.h"

typedef enum fm_role { FM_ROLE_A, FM_ROLE_B, FM_ROLE_C, FM_ROLE_BIAS, FM_ROLES } fm_role;

/* Where copies overlap products, a role has a second buffer, and the two take turns. */
enum { FM_TURNS = 2 };

typedef struct fm_scratch {
    fm_gpu_buffer *buffer;
    int64_t bytes;
} fm_scratch;

typedef struct fm_session {
    const fm_gpu_backend *functions;
    fm_gpu_device devices[FM_MAX_GPUS];
    bool is_open;
    /* Allocating on a GPU takes longer than a small product, so the tiles' buffers are kept. */
    fm_scratch scratch[FM_ROLES][FM_TURNS];
    struct fm_resident *residents; /* a list */
} fm_session;

fm_session *fm_session_of(fulmen_backend backend);

/* Refuses f64. */
fulmen_status fm_gpu_check_sums(fulmen_backend backend, const fm_call *call);

/* Enters without opening the device, to let go of something. False in a forked child. */
bool fm_session_visit(fulmen_backend backend);

/* The role's buffer, grown to `bytes` if need be. */
fulmen_status fm_session_scratch(fm_session *session, fm_role role, int turn, int64_t bytes,
                                 fm_gpu_buffer **buffer);
void fm_session_free_scratch(fm_session *session);

#endif
