/* The pool's threads, and how they find the loops that have room for them. */
#ifndef FM_POOL_WORKERS_H
#define FM_POOL_WORKERS_H

#include "pool/loop.h"

enum {
    FM_SPIN_NS = 400000, /* how long an idle worker spins before it sleeps */
    FM_FAN_OUT = 4,      /* how many workers each thread of a loop invites */
    FM_MOST_LOOPS = 64   /* one bit each in a word; any further caller works alone */
};

/* The loops live here, not on their callers' stacks, so that a late worker may look at one. */
extern fm_loop fm_loops[FM_MOST_LOOPS];

int fm_count_workers(void);
bool fm_is_first_worker_awake(void);

/* Tries to bring the workers up to that number. The caller must own one of the loops. */
void fm_start_workers(int wanted);

/* Invites workers to a loop that is open. Those that are busy come when they have finished, if
 * that is before fm_end_invitation. */
void fm_invite_workers(int loop);
void fm_end_invitation(int loop);

/* The caller must own all the loops. */
void fm_stop_workers(void);

/* For the child of a fork, in which the threads do not exist. */
void fm_forget_workers(void);

#endif
