#include "gpu/cuda/copies.h"

#include "base/arith.h"
#include "base/try.h"

#include <string.h>

#define PIECE_BYTES (8 * FM_MIB)
#define TASK_BYTES (128 * FM_KIB)
/* Up to here, passing from one stream to another would take longer than the copy. */
#define SMALL_BYTES (512 * FM_KIB)

fulmen_status fm_cuda_open_copier(fm_cuda_copier *copier, fm_cu_stream kernels) {
    void *pinned = NULL;
    *copier = (fm_cuda_copier){.kernels = kernels};
    FM_TRY(FM_CU(StreamCreate, &copier->copies, FM_CU_STREAM_NON_BLOCKING));
    FM_TRY(FM_CU(MemAllocHost, &pinned, FM_CUDA_PIECES * PIECE_BYTES));
    copier->pinned = pinned;
    for (int i = 0; i < FM_CUDA_PIECES; i++)
        FM_TRY(FM_CU(EventCreate, &copier->moved[i], FM_CU_EVENT_DISABLE_TIMING));
    return FULMEN_OK;
}

void fm_cuda_close_copier(fm_cuda_copier *copier) {
    (void)fm_cu.StreamSynchronize(copier->kernels);
    if (copier->copies) (void)fm_cu.StreamSynchronize(copier->copies);
    for (int i = 0; i < FM_CUDA_PIECES && copier->moved[i]; i++)
        (void)fm_cu.EventDestroy(copier->moved[i]);
    if (copier->pinned) (void)fm_cu.MemFreeHost(copier->pinned);
    if (copier->copies) (void)fm_cu.StreamDestroy(copier->copies);
}

fulmen_status fm_cuda_watch(fm_cuda_buffer *buffer, int64_t bytes) {
    return bytes > SMALL_BYTES ? FM_CU(EventCreate, &buffer->used, FM_CU_EVENT_DISABLE_TIMING)
                               : FULMEN_OK;
}

fulmen_status fm_cuda_note_use(const fm_cuda_copier *copier, const fm_cuda_buffer *buffer) {
    return buffer->used ? FM_CU(EventRecord, buffer->used, copier->kernels) : FULMEN_OK;
}

typedef struct host_copy {
    char *to;
    const char *from;
    int64_t bytes;
} host_copy;

static void copy_task(const void *argument, int64_t index, int thread) {
    (void)thread;
    const host_copy *job = argument;
    const int64_t at = index * TASK_BYTES;
    memcpy(job->to + at, job->from + at, (size_t)fm_min(job->bytes - at, TASK_BYTES));
}

static void copy_on_host(const fm_team *team, host_copy job) {
    const int64_t tasks = fm_ceil_div(job.bytes, TASK_BYTES);
    fm_team helpers = *team;
    helpers.threads = (int)fm_clamp(tasks / 2, 1, team->threads);
    fm_parallel_for(&helpers, tasks, copy_task, &job);
}

/* The stream for a copy of that size, which then runs after the buffer's earlier uses. */
static fulmen_status begin_copy(const fm_cuda_copier *copier, const fm_cuda_buffer *buffer,
                                int64_t bytes, fm_cu_stream *stream) {
    *stream = bytes > SMALL_BYTES ? copier->copies : copier->kernels;
    return bytes > SMALL_BYTES ? FM_CU(StreamWaitEvent, *stream, buffer->used, 0) : FULMEN_OK;
}

/* Waits until the device is done with the piece that was, or will be, taken as that number. */
static fulmen_status await_piece(const fm_cuda_copier *copier, int64_t number, char **piece) {
    *piece = copier->pinned + number % FM_CUDA_PIECES * PIECE_BYTES;
    return FM_CU(EventSynchronize, copier->moved[number % FM_CUDA_PIECES]);
}

static fulmen_status take_piece(fm_cuda_copier *copier, fm_cu_stream stream) {
    return FM_CU(EventRecord, copier->moved[copier->pieces_taken++ % FM_CUDA_PIECES], stream);
}

/* A copy of a few pieces' size is cut finer, so that the host and the link still overlap. */
static int64_t piece_length(int64_t bytes) {
    return fm_clamp(fm_align(bytes / FM_CUDA_PIECES, TASK_BYTES), 2 * FM_MIB, PIECE_BYTES);
}

fulmen_status fm_cuda_copy_in(fm_cuda_copier *copier, const fm_cuda_buffer *to, const char *from,
                              int64_t bytes, const fm_team *team) {
    const int64_t length = piece_length(bytes);
    fm_cu_stream stream = NULL;
    FM_TRY(begin_copy(copier, to, bytes, &stream));
    for (int64_t at = 0; at < bytes; at += length) {
        const int64_t count = fm_min(length, bytes - at);
        char *piece = NULL;
        FM_TRY(await_piece(copier, copier->pieces_taken, &piece));
        copy_on_host(team, (host_copy){piece, from + at, count});
        FM_TRY(FM_CU(MemcpyHtoDAsync, to->address + (uint64_t)at, piece, (size_t)count, stream));
        FM_TRY(take_piece(copier, stream));
    }
    if (stream == copier->kernels) return fm_cuda_note_use(copier, to);
    FM_TRY(FM_CU(EventRecord, to->used, stream));
    return FM_CU(StreamWaitEvent, copier->kernels, to->used, 0);
}

fulmen_status fm_cuda_copy_out(fm_cuda_copier *copier, char *to, const fm_cuda_buffer *from,
                               int64_t bytes, const fm_team *team) {
    const int64_t length = piece_length(bytes), first = copier->pieces_taken;
    fm_cu_stream stream = NULL;
    FM_TRY(begin_copy(copier, from, bytes, &stream));
    char *piece = NULL;
    for (int64_t asked = 0, got = 0; got < bytes; got += length) {
        for (; asked < fm_min(bytes, got + FM_CUDA_PIECES * length); asked += length) {
            FM_TRY(await_piece(copier, copier->pieces_taken, &piece));
            FM_TRY(FM_CU(MemcpyDtoHAsync, piece, from->address + (uint64_t)asked,
                         (size_t)fm_min(length, bytes - asked), stream));
            FM_TRY(take_piece(copier, stream));
        }
        FM_TRY(await_piece(copier, first + got / length, &piece));
        copy_on_host(team, (host_copy){to + got, piece, fm_min(length, bytes - got)});
    }
    return FULMEN_OK;
}
