/* The thread that runs the model. */
#include "llm/failure.h"
#include "llm/serve/server.h"

void post_output(job *self, struct evbuffer *more, int status) {
    server *owner = self->server;
    pthread_mutex_lock(&owner->lock);
    if (more) evbuffer_add_buffer(self->output, more);
    self->status = status;
    pthread_mutex_unlock(&owner->lock);
    event_active(owner->news, 0, 0);
}

static void *work(void *argument) {
    server *self = argument;
    for (int64_t unfinished = 0;; unfinished = fulmen_scheduler_step(self->writer.scheduler)) {
        pthread_mutex_lock(&self->lock);
        while (!unfinished && !self->queue && !self->quits)
            pthread_cond_wait(&self->has_work, &self->lock);
        job *arrived = self->queue;
        const bool quits = self->quits;
        self->queue = NULL, self->end_of_queue = &self->queue;
        pthread_mutex_unlock(&self->lock);
        if (quits) return NULL;
        for (job *next = NULL; arrived; arrived = next) {
            next = arrived->next_in_queue;
            (arrived->request ? begin_completion : run_embeddings)(arrived);
        }
    }
}

bool start_worker(server *self) {
    self->end_of_queue = &self->queue;
    const int error = pthread_create(&self->worker, NULL, work, self);
    return !error || FAIL("cannot start a thread: %s", strerror(error));
}

void stop_worker(server *self) {
    pthread_mutex_lock(&self->lock);
    self->quits = true;
    pthread_cond_signal(&self->has_work);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->worker, NULL);
}
