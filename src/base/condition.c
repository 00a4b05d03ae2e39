#include "base/condition.h"

#include <time.h>

#define SECOND_NS 1000000000L

void condition_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, long milliseconds)
{
	struct timespec until;

	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_nsec += milliseconds % 1000 * 1000000;
	until.tv_sec += milliseconds / 1000 + until.tv_nsec / SECOND_NS;
	until.tv_nsec %= SECOND_NS;
	pthread_cond_timedwait(condition, mutex, &until);
}
