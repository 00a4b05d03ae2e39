#include "modules/cloud/claim.h"

#include "modules/cloud/wait.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t released = PTHREAD_COND_INITIALIZER;
static struct vec held;

static size_t position(const char *name)
{
	size_t i = 0;

	while (i < held.len && strcmp(held.items[i], name) != 0)
		i++;
	return i;
}

/* Waits for a release, but no more than a second. */
static bool try_to_take(const char *name, bool patient)
{
	struct timespec soon;
	bool is_free;

	clock_gettime(CLOCK_REALTIME, &soon);
	soon.tv_sec++;
	pthread_mutex_lock(&mutex);
	if (patient && position(name) < held.len)
		pthread_cond_timedwait(&released, &mutex, &soon);
	is_free = position(name) == held.len;
	if (is_free)
		vec_push(&held, name);
	pthread_mutex_unlock(&mutex);
	return is_free;
}

bool claim_take(struct call *call, const char *name)
{
	for (bool patient = false; !try_to_take(name, patient); patient = true)
		if (!wait_sleep(call, 0))
			return false;
	return true;
}

void claim_release(const char *name)
{
	pthread_mutex_lock(&mutex);
	vec_remove_at(&held, position(name));
	pthread_cond_broadcast(&released);
	pthread_mutex_unlock(&mutex);
}
