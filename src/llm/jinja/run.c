#include "llm/jinja/run.h"

#include "llm/allocate.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_MIB = 256, MOST_STEPS = 1 << 23, MOST_DEPTH = 300, BLOCK_BYTES = 1 << 16 };

typedef struct jinja_block {
    struct jinja_block *earlier;
    int64_t words[];
} block;

fulmen_status jinja_try(jinja_run *run, void (*body)(jinja_run *run, void *job), void *job) {
    if (setjmp(run->start) == 0) body(run, job);
    return run->status;
}

void jinja_release(jinja_run *run) {
    while (run->blocks) {
        block *last = run->blocks;
        run->blocks = last->earlier;
        ENGINE.free(last);
    }
}

void jinja_stop(jinja_run *run, fulmen_status status) {
    run->status = status;
    longjmp(run->start, 1);
}

void jinja_fail(jinja_run *run, const char *format, ...) {
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    jinja_stop(run, LLM_UNSUPPORTED("the chat template fails at line %d: %s", run->line, cause));
}

void *jinja_allocate(jinja_run *run, int64_t count, size_t size) {
    if (count > (MOST_MIB * FM_MIB - run->allocated) / (int64_t)size)
        jinja_fail(run, "it needs more than %d MiB, which is the limit", MOST_MIB);
    const int64_t bytes = fm_align(count * (int64_t)size, sizeof(int64_t));
    if (!run->blocks || bytes > run->room) {
        const int64_t room = fm_max(bytes, BLOCK_BYTES);
        block *added = fm_llm_allocate((int64_t)sizeof *added + room, false, "the chat template");
        if (!added) jinja_stop(run, FULMEN_OUT_OF_MEMORY);
        added->earlier = run->blocks;
        run->blocks = added, run->free = (char *)added->words, run->room = room;
        run->allocated += room;
    }
    run->room -= bytes, run->free += bytes;
    return run->free - bytes;
}

void jinja_spend(jinja_run *run, int64_t work) {
    run->work += work;
    if (run->work > (int64_t)MOST_STEPS * JINJA_STEP)
        jinja_fail(run, "it takes more than %d steps, which is the limit", MOST_STEPS);
}

void jinja_enter(jinja_run *run) {
    jinja_spend(run, JINJA_STEP);
    if (++run->depth > MOST_DEPTH)
        jinja_fail(run, "it nests more than %d deep, which is the limit", MOST_DEPTH);
}
