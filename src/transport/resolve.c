#include "transport/resolve.h"

#include "transport/socket.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* getaddrinfo() cannot be interrupted, so it runs on a thread that its caller may leave behind. */
struct lookup {
	char *host;
	char service[12];
	struct addrinfo hints, *addresses;
	int status;
	int done[2];      /* the thread closes its end, the second */
	atomic_bool left; /* by one of the two: the other cleans up */
};

static void lookup_free(struct lookup *lookup)
{
	if (lookup->addresses)
		freeaddrinfo(lookup->addresses);
	free(lookup->host);
	free(lookup);
}

static void *look_up(void *argument)
{
	struct lookup *lookup = argument;
	int done = lookup->done[1];

	lookup->status =
		getaddrinfo(lookup->host, lookup->service, &lookup->hints, &lookup->addresses);
	if (atomic_exchange(&lookup->left, true))
		lookup_free(lookup);
	close(done);
	return NULL;
}

/* False if the lookup is still running, and is then the thread's. */
static bool look_up_in_time(struct lookup *lookup, int64_t deadline)
{
	struct error ignored;
	pthread_t thread;

	lookup->status = EAI_MEMORY;
	if (!socket_pair(lookup->done, &ignored))
		return true;
	if (pthread_create(&thread, NULL, look_up, lookup) != 0) {
		close(lookup->done[0]);
		close(lookup->done[1]);
		return true;
	}
	socket_wait(lookup->done[0], POLLIN, deadline);
	close(lookup->done[0]);
	bool finished = atomic_exchange(&lookup->left, true);

	if (finished)
		pthread_join(thread, NULL);
	else
		pthread_detach(thread);
	return finished;
}

struct addrinfo *resolve(const char *host, int port, int family, int64_t deadline,
                         struct error *error)
{
	struct lookup *lookup = xcalloc(1, sizeof(*lookup));
	struct addrinfo numeric = { AI_NUMERICHOST, family, SOCK_STREAM }, *addresses = NULL;
	const char *reason = "the name server did not answer in time";

	lookup->host = xstrdup(host);
	lookup->hints = (struct addrinfo){ 0, family, SOCK_STREAM };
	snprintf(lookup->service, sizeof(lookup->service), "%d", port);
	if (getaddrinfo(host, lookup->service, &numeric, &lookup->addresses) == 0 ||
	    look_up_in_time(lookup, deadline)) {
		addresses = lookup->addresses;
		reason = gai_strerror(lookup->status);
		lookup->addresses = NULL;
		lookup_free(lookup);
	}
	if (!addresses)
		error_format(error, ERROR_UNREACHABLE, NO_LOC,
		             "cannot resolve the host name %s: %s", host, reason);
	return addresses;
}
