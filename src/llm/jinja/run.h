/* The memory and the limits of one parse or one rendering. All that it allocates is freed together,
 * so a failure can jump straight back to the start, and no function here returns a status. */
#ifndef FM_LLM_JINJA_RUN_H
#define FM_LLM_JINJA_RUN_H

#include "llm/jinja/jinja.h"

#include <setjmp.h>

typedef struct jinja_run {
    struct jinja_block *blocks;
    char *free;
    int64_t room, allocated, work;
    int depth, line;
    fulmen_status status;
    jmp_buf start;
} jinja_run;

/* Calls `body`, and returns how it ended. *run starts as zeros, and needs jinja_release(). */
fulmen_status jinja_try(jinja_run *run, void (*body)(jinja_run *run, void *job), void *job);
void jinja_release(jinja_run *run);

/* The first adds the template's line to the message. For the second, it has been set. */
FM_PRINTF(2) _Noreturn void jinja_fail(jinja_run *run, const char *format, ...);
_Noreturn void jinja_stop(jinja_run *run, fulmen_status status);

/* It is not cleared. */
void *jinja_allocate(jinja_run *run, int64_t count, size_t size);

/* Counts work against the limit. Handling a character costs 1. */
enum { JINJA_STEP = 16 };
void jinja_spend(jinja_run *run, int64_t work);

/* Every recursion goes between these two, which limit its depth. */
void jinja_enter(jinja_run *run);
FM_INLINE void jinja_leave(jinja_run *run) {
    run->depth--;
}

#endif
