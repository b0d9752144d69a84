/* The back end's buffers, and its copies to and from them.
 *
 * The driver copies pageable memory on one thread, and overlaps that with nothing. So copies go
 * through a ring of pinned pieces, which the caller's team fills and empties while the device moves
 * others. Large ones run on a stream of their own, beside the kernels.
 *
 * One thread at a time, with the handle's context current. */
#ifndef FM_GPU_CUDA_COPIES_H
#define FM_GPU_CUDA_COPIES_H

#include "gpu/cuda/context.h"
#include "pool/pool.h"

enum { FM_CUDA_PIECES = 4 };

typedef struct fm_cuda_copier {
    fm_cu_stream kernels, copies;
    char *pinned;
    fm_cu_event moved[FM_CUDA_PIECES]; /* when the device is done with each piece */
    int64_t pieces_taken;
} fm_cuda_copier;

typedef struct fm_cuda_buffer {
    fm_cu_address address;
    fm_cu_event used; /* after the latest work on it; NULL if it is too small for a large copy */
} fm_cuda_buffer;

/* Close it even if opening fails. */
fulmen_status fm_cuda_open_copier(fm_cuda_copier *copier, fm_cu_stream kernels);
void fm_cuda_close_copier(fm_cuda_copier *copier);

/* Gives a new buffer of that size its event, if it needs one. */
fulmen_status fm_cuda_watch(fm_cuda_buffer *buffer, int64_t bytes);

/* Makes later copies of the buffer wait for the kernels that have been queued so far. */
fulmen_status fm_cuda_note_use(const fm_cuda_copier *copier, const fm_cuda_buffer *buffer);

/* The contracts are those of gpu/device.h. */
fulmen_status fm_cuda_copy_in(fm_cuda_copier *copier, const fm_cuda_buffer *to, const char *from,
                              int64_t bytes, const fm_team *team);
fulmen_status fm_cuda_copy_out(fm_cuda_copier *copier, char *to, const fm_cuda_buffer *from,
                               int64_t bytes, const fm_team *team);

#endif
