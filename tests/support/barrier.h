/* A point at which some threads wait for each other. macOS has no pthread_barrier_t. */
#ifndef TESTS_SUPPORT_BARRIER_H
#define TESTS_SUPPORT_BARRIER_H

#include <pthread.h>

typedef struct barrier {
    pthread_mutex_t lock;
    pthread_cond_t all_came;
    int threads, arrivals;
} barrier;

static inline void barrier_init(barrier *b, int threads) {
    pthread_mutex_init(&b->lock, NULL);
    pthread_cond_init(&b->all_came, NULL);
    b->threads = threads, b->arrivals = 0;
}

static inline void barrier_wait(barrier *b) {
    pthread_mutex_lock(&b->lock);
    const int round = b->arrivals++ / b->threads;
    if (b->arrivals / b->threads > round) pthread_cond_broadcast(&b->all_came);
    while (b->arrivals / b->threads == round)
        pthread_cond_wait(&b->all_came, &b->lock);
    pthread_mutex_unlock(&b->lock);
}

static inline void barrier_destroy(barrier *b) {
    pthread_cond_destroy(&b->all_came);
    pthread_mutex_destroy(&b->lock);
}

#endif
