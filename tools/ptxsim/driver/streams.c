/* Streams and events. Work runs only when something waits for it, so that a missing wait shows. */
#include "driver.h"

#include <stdlib.h>

enum { LEGACY_STREAM = 1, NON_BLOCKING = 1, DISABLE_TIMING = 2 };

static int find_stream(sim_handle handle, const sim_object **stream) {
    *stream = sim_find(SIM_STREAM, handle);
    if (handle <= LEGACY_STREAM || (*stream && (*stream)->owner == sim_current()))
        return CUDA_SUCCESS;
    return sim_error(CUDA_ERROR_INVALID_HANDLE, "the stream is not one of the current context");
}

/* The default stream waits for every blocking stream, and they for it. */
static bool must_follow(const sim_work *later, const sim_work *earlier) {
    const sim_object *a = later->stream, *b = earlier->stream;
    return a == b || later->after == earlier->serial || (!a && !b->non_blocking) ||
           (!b && !a->non_blocking);
}

/* Runs the queued work that `later` depends on. */
static void run_before(sim_object *context, const sim_work *later) {
    sim_work **link = &context->context.queue;
    while (*link && (*link)->serial < later->serial) {
        sim_work *work = *link;
        if (!must_follow(later, work)) {
            link = &work->next;
            continue;
        }
        *link = work->next;
        run_before(context, work);
        if (work->run && !context->context.error) work->run(work, context);
        free(work);
        link = &context->context.queue;
    }
}

static int error_of(const sim_object *context) {
    int error = context->context.error;
    return error ? sim_error(error, "%s", context->context.message) : CUDA_SUCCESS;
}

static int finish(sim_object *context, const sim_object *stream, uint64_t last_serial) {
    run_before(context, &(sim_work){.stream = stream, .serial = last_serial + 1});
    return error_of(context);
}

static uint64_t newest_serial;

int sim_submit(sim_work *work, sim_handle stream) {
    SIM_REQUIRE(work, CUDA_ERROR_OUT_OF_MEMORY);
    int result = find_stream(stream, &work->stream);
    if (result) {
        free(work);
        return result;
    }
    sim_work **link = &sim_current()->context.queue;
    while (*link)
        link = &(*link)->next;
    work->serial = ++newest_serial;
    *link = work;
    return CUDA_SUCCESS;
}

int sim_finish_stream(sim_handle handle) {
    const sim_object *stream;
    SIM_TRY(find_stream(handle, &stream));
    return finish(sim_current(), stream, newest_serial);
}

int sim_finish_context(sim_object *context) {
    while (context->context.queue)
        finish(context, context->context.queue->stream, newest_serial);
    return error_of(context);
}

SIM_CALL(cuStreamCreate, , CONTEXT, (sim_handle * handle, unsigned flags), (handle, flags)) {
    SIM_VALID(handle && flags <= NON_BLOCKING);
    sim_object *stream = sim_create(SIM_STREAM, sim_current());
    SIM_REQUIRE(stream, CUDA_ERROR_OUT_OF_MEMORY);
    stream->non_blocking = flags;
    *handle = stream->handle;
    return CUDA_SUCCESS;
}

SIM_CALL(cuStreamDestroy, _v2, INIT, (sim_handle handle), (handle)) {
    sim_object *stream = sim_find(SIM_STREAM, handle);
    SIM_REQUIRE(stream, CUDA_ERROR_INVALID_HANDLE);
    int result = finish(stream->owner, stream, newest_serial);
    sim_destroy(stream);
    return result;
}

SIM_CALL(cuStreamSynchronize, , CONTEXT, (sim_handle stream), (stream)) {
    return sim_finish_stream(stream);
}

SIM_CALL(cuStreamGetCtx, , INIT, (sim_handle handle, sim_handle *context), (handle, context)) {
    const sim_object *stream = sim_find(SIM_STREAM, handle);
    SIM_VALID(context);
    SIM_REQUIRE(stream || handle <= LEGACY_STREAM, CUDA_ERROR_INVALID_HANDLE);
    if (!stream) SIM_TRY(sim_check_current());
    *context = (stream ? stream->owner : sim_current())->handle;
    return CUDA_SUCCESS;
}

SIM_CALL(cuStreamIsCapturing, , CONTEXT, (sim_handle handle, unsigned *status), (handle, status)) {
    const sim_object *stream;
    SIM_VALID(status);
    SIM_TRY(find_stream(handle, &stream));
    *status = sim.capturing != 0;
    return CUDA_SUCCESS;
}

SIM_CALL(cuStreamQuery, , CONTEXT, (sim_handle stream), (stream)) {
    return sim_finish_stream(stream);
}

SIM_CALL(cuEventCreate, , CONTEXT, (sim_handle * handle, unsigned flags), (handle, flags)) {
    SIM_VALID(handle && flags <= 3);
    sim_object *event = sim_create(SIM_EVENT, sim_current());
    SIM_REQUIRE(event, CUDA_ERROR_OUT_OF_MEMORY);
    event->event.timed = !(flags & DISABLE_TIMING);
    *handle = event->handle;
    return CUDA_SUCCESS;
}

SIM_CALL(cuEventDestroy, _v2, INIT, (sim_handle handle), (handle)) {
    sim_object *event = sim_find(SIM_EVENT, handle);
    SIM_REQUIRE(event, CUDA_ERROR_INVALID_HANDLE);
    sim_destroy(event);
    return CUDA_SUCCESS;
}

static void stamp_event(sim_work *work, sim_object *context) {
    (void)context;
    for (sim_object *object = sim.objects; object; object = object->next)
        if (object->kind == SIM_EVENT && object->event.record == work->serial)
            object->event.time = ++sim.clock;
}

static sim_work *new_marker(sim_work marker) {
    sim_work *work = malloc(sizeof *work);
    if (work) *work = marker;
    return work;
}

SIM_CALL(cuEventRecord, , CONTEXT, (sim_handle handle, sim_handle stream), (handle, stream)) {
    sim_object *event = sim_find(SIM_EVENT, handle);
    SIM_REQUIRE(event && event->owner == sim_current(), CUDA_ERROR_INVALID_HANDLE);
    SIM_TRY(sim_submit(new_marker((sim_work){.run = stamp_event}), stream));
    event->event.record = newest_serial;
    event->event.time = 0;
    return CUDA_SUCCESS;
}

SIM_CALL(cuStreamWaitEvent, , CONTEXT, (sim_handle stream, sim_handle handle, unsigned flags),
         (stream, handle, flags)) {
    const sim_object *event = sim_find(SIM_EVENT, handle);
    SIM_REQUIRE(event && event->owner == sim_current(), CUDA_ERROR_INVALID_HANDLE);
    SIM_VALID(flags == 0);
    return sim_submit(new_marker((sim_work){.after = event->event.record}), stream);
}

SIM_CALL(cuEventSynchronize, , INIT, (sim_handle handle), (handle)) {
    const sim_object *event = sim_find(SIM_EVENT, handle);
    SIM_REQUIRE(event, CUDA_ERROR_INVALID_HANDLE);
    for (const sim_work *work = event->owner->context.queue; work; work = work->next)
        if (work->serial == event->event.record)
            return finish(event->owner, work->stream, work->serial);
    return error_of(event->owner);
}

/* An instruction counts as a nanosecond. The result is no estimate of any GPU's time. */
SIM_CALL(cuEventElapsedTime, , INIT, (float *milliseconds, sim_handle start, sim_handle end),
         (milliseconds, start, end)) {
    const sim_object *first = sim_find(SIM_EVENT, start), *last = sim_find(SIM_EVENT, end);
    SIM_VALID(milliseconds);
    SIM_REQUIRE(first && first->event.timed && first->event.record, CUDA_ERROR_INVALID_HANDLE);
    SIM_REQUIRE(last && last->event.timed && last->event.record, CUDA_ERROR_INVALID_HANDLE);
    SIM_REQUIRE(first->event.time && last->event.time, CUDA_ERROR_NOT_READY);
    *milliseconds = (float)(int64_t)(last->event.time - first->event.time) * 1e-6f;
    return CUDA_SUCCESS;
}
SIM_EXPORT(cuEventElapsedTime_v2, enter_cuEventElapsedTime)
