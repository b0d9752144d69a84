/* Sleeping on a word, with condition variables. The word's address picks one of them. */
#include "os/cancel.h"
#include "os/thread.h"

#include <stdint.h>

/* A prime, so that words at any regular distance from each other seldom share a room. */
enum { ROOMS = 257 };

typedef struct room {
    pthread_mutex_t lock;
    pthread_cond_t bell;
} room;

#define EMPTY_ROOM                                                                                 \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER }

static room rooms[ROOMS] = {[0 ... ROOMS - 1] = EMPTY_ROOM};

static room *room_of(const atomic_int *word) {
    return &rooms[(uintptr_t)word % ROOMS];
}

void fm_sleep_while(atomic_int *word, int value) {
    room *r = room_of(word);
    const int cancel_state = fm_disable_cancel();
    pthread_mutex_lock(&r->lock);
    if (atomic_load(word) == value) pthread_cond_wait(&r->bell, &r->lock);
    pthread_mutex_unlock(&r->lock);
    fm_restore_cancel(cancel_state);
}

/* Taking the lock waits out a sleeper that has read the old value and is not yet asleep. The whole
 * room is woken, since it may hold the sleepers of other words too. */
void fm_wake(atomic_int *word) {
    room *r = room_of(word);
    pthread_mutex_lock(&r->lock);
    pthread_mutex_unlock(&r->lock);
    pthread_cond_broadcast(&r->bell);
}

void fm_forget_sleepers(void) {
    for (room *r = rooms; r < rooms + ROOMS; r++)
        *r = (room)EMPTY_ROOM;
}
