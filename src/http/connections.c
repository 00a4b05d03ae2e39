#include "http/connections.h"

#include "base/mem.h"
#include "base/vec.h"

#include <pthread.h>
#include <stdlib.h>

/* Each holds a few descriptors, and there may be thousands of hosts. */
#define MAX_IDLE_SETS 32

struct idle_set {
	const void *network;
	CURLM *set;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct vec idle; /* the latest used is last */

static CURLM *remove_at(size_t index)
{
	struct idle_set *entry = idle.items[index];
	CURLM *set = entry->set;

	vec_remove_at(&idle, index);
	free(entry);
	return set;
}

CURLM *connections_take(const void *network)
{
	CURLM *set = NULL;

	pthread_mutex_lock(&lock);
	for (size_t i = idle.len; !set && i-- > 0;)
		if (((const struct idle_set *)idle.items[i])->network == network)
			set = remove_at(i);
	pthread_mutex_unlock(&lock);
	if (!set)
		set = libcurl.multi_init();
	if (!set)
		out_of_memory();
	return set;
}

void connections_give_back(const void *network, CURLM *set)
{
	struct idle_set *entry = xmalloc(sizeof(*entry));
	CURLM *oldest = NULL;

	*entry = (struct idle_set){ network, set };
	pthread_mutex_lock(&lock);
	vec_push(&idle, entry);
	if (idle.len > MAX_IDLE_SETS)
		oldest = remove_at(0);
	pthread_mutex_unlock(&lock);
	if (oldest)
		libcurl.multi_cleanup(oldest);
}
