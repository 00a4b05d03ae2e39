/* Sockets whose every wait has a deadline and ends when the run is cancelled. */
#ifndef PROV_TRANSPORT_SOCKET_H
#define PROV_TRANSPORT_SOCKET_H

#include "base/error.h"

#include <poll.h>

struct endpoint {
	const char *host;
	int port;
	int family;               /* AF_INET, AF_INET6, or 0 for either */
	const char *bind_address; /* or NULL */
	bool keepalive;
};

/* A non-blocking TCP socket that sends without delay, or -1 and ERROR_UNREACHABLE. */
int socket_connect(const struct endpoint *endpoint, int64_t deadline, struct error *error);
/* A non-blocking socket to a path, or -1 and errno. */
int socket_connect_local(const char *path);
/* Both ends are non-blocking. */
bool socket_pair(int ends[2], struct error *error);
/* Names one end of a pair, if it can: libcurl reuses no connection to a peer without a name. */
void socket_give_name(int socket);
void socket_set_blocking(int socket, bool blocking);

/* False at the deadline, or if the run is cancelled. */
bool socket_wait(int socket, short events, int64_t deadline);

/* Closes a descriptor unless it is -1, and makes it that. */
void close_fd(int *fd);

#endif
