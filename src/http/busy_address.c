#include "http/busy_address.h"

#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

/* The name that the kernel chooses is short enough for a plain sockaddr. */
static struct sockaddr busy = { AF_UNIX };
static socklen_t busy_size;

static void make_listener(void)
{
	int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int filler = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	socklen_t size = sizeof(busy);

	if (listener >= 0 && filler >= 0 && bind(listener, &busy, sizeof(sa_family_t)) == 0 &&
	    getsockname(listener, &busy, &size) == 0 && listen(listener, 0) == 0 &&
	    connect(filler, &busy, size) == 0) {
		busy_size = size;
		return;
	}
	if (listener >= 0)
		close(listener);
	if (filler >= 0)
		close(filler);
}

void busy_address_use(struct curl_sockaddr *address)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_listener);
	if (busy_size == 0)
		return;
	address->family = AF_UNIX;
	address->addr = busy;
	address->addrlen = busy_size;
}
