/* Lets a few logins at a time through: sshd drops callers once ten are not yet logged in. */
#ifndef PROV_TRANSPORT_SSH_GATE_H
#define PROV_TRANSPORT_SSH_GATE_H

#include "base/mem.h"

#include <pthread.h>
#include <stdint.h>

#define GATE_WIDTH 8

struct gate;

/* Waits for room, unless the run is cancelled or nobody has left for `patience` milliseconds. */
NEVER_NULL struct gate *gate_enter(const char *name, int64_t patience);
void gate_leave(struct gate *gate);

/* pthread_cond_wait() that returns now and then, for a look at the clock and at cancellation. */
void wait_a_moment(pthread_cond_t *condition, pthread_mutex_t *mutex);

#endif
