#include "support/stack.h"

#include "support/harness.h"

#include <pthread.h>
#include <string.h>

enum { BOUND = 24 * 1024, ROOM = 256 * 1024, PAINT = 0xa5 };

#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define IS_SANITIZED
#endif
#endif

void need_plain_frames(void) {
#if defined(IS_SANITIZED) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) ||      \
    !defined(__OPTIMIZE__)
    print_message("sanitizers and -O0 make frames larger than the bound allows for\n");
    skip();
#endif
}

typedef struct trial {
    bool (*body)(const void *);
    const void *argument;
    uintptr_t top; /* of the part of the stack that the body can use */
    bool succeeded;
} trial;

static void *run_body(void *argument) {
    trial *t = argument;
    t->top = (uintptr_t)__builtin_frame_address(0);
    t->succeeded = t->body(t->argument);
    return NULL;
}

static size_t deepest;

bool fits_the_stack(const char *name, bool (*body)(const void *), const void *argument) {
    static _Alignas(16384) unsigned char stack[ROOM];
    memset(stack, PAINT, ROOM);
    trial t = {body, argument, 0, false};
    pthread_attr_t attributes;
    pthread_t thread;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstack(&attributes, stack, ROOM), 0);
    assert_int_equal(pthread_create(&thread, &attributes, run_body, &t), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);

    const unsigned char *lowest = stack;
    while (*lowest == PAINT)
        lowest++;
    const size_t used = t.top - (uintptr_t)lowest;
    if (used > deepest) deepest = used;
    if (!t.succeeded) print_error("%s failed\n", name);
    if (used > BOUND) print_error("%s took %zu bytes of stack, of at most %d\n", name, used, BOUND);
    return t.succeeded && used <= BOUND;
}

int print_deepest_stack(void **state) {
    (void)state;
    if (deepest) print_message("at most %zu bytes of stack\n", deepest);
    deepest = 0;
    return 0;
}
