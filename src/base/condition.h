/* Waiting on a condition variable for a limited time. */
#ifndef PROV_BASE_CONDITION_H
#define PROV_BASE_CONDITION_H

#include <pthread.h>

/* Short enough for a waiter that also looks at the clock and at cancellation. */
#define MOMENT_MS 50

void condition_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, long milliseconds);

#endif
