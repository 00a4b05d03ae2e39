#include "base/runlock.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void runlock_acquire(void)
{
	pthread_mutex_lock(&lock);
}

void runlock_release(void)
{
	pthread_mutex_unlock(&lock);
}

void runlock_wait(pthread_cond_t *condition)
{
	pthread_cond_wait(condition, &lock);
}
