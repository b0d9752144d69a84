/* What `fulmen bench` needs of the system to run its contenders on equal terms.
 *
 * This is compiled into the command, and not into a library. It is the one header of src/ that the
 * command includes. */
#ifndef FM_OS_RACING_H
#define FM_OS_RACING_H

#include <stdbool.h>

/* The CPUs that this process may use; 0 if that cannot be read. */
int fm_count_allowed_cpus(void);

/* Confines this process to `threads` of its CPUs, on separate cores as far as there are any. */
bool fm_pin_process(int threads);

/* The clock ticks for which this process's CPUs have run anything, or were taken by a hypervisor.
 * 0 if the system does not tell. */
double fm_busy_ticks(void);

/* Makes this process end when its parent does, even if it is stopped at the time. */
bool fm_end_with_parent(void);

/* `library` was opened from `path`, and is linked to another build's libfulmen. That has the name
 * of the one already loaded, which silently stands in for it. This opens it again, with the
 * libfulmen in its own folder. NULL on failure, and then *why is the reason. */
void *fm_reopen_apart(void *library, const char *path, const char **why);

#endif
