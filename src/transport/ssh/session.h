/*
 * One libssh session, never blocking inside libssh: waiting, keepalives, and noticing its loss.
 * Any libssh call may read the socket, so check for what you want before each wait.
 */
#ifndef PROV_TRANSPORT_SSH_SESSION_H
#define PROV_TRANSPORT_SSH_SESSION_H

#include "transport/config/settings.h"
#include "transport/ssh/proxy.h"

#include <libssh/callbacks.h>
#include <libssh/libssh.h>

/* What the sessions behind a jump host, on their own threads, may know of it. */
struct carrier {
	char *name;
	_Atomic(char *) loss; /* set before any of them notices */
};

struct session {
	struct arena arena;
	ssh_session ssh;
	ssh_event event;
	const char *address;           /* "HOST port PORT" */
	int socket;                    /* until the handshake; then it is libssh's to close */
	struct proxy *proxy;           /* or NULL, like the next two */
	const struct carrier *carrier; /* the jump host that it passes through */
	struct carrier *as_carrier;    /* if it is to a jump host */
	bool hurry; /* acknowledge at once: sshd holds small packets back until a shell runs */
	const char *loss; /* why it is dead, or NULL */

	struct ssh_counter_struct traffic;
	uint64_t bytes_seen;
	int alive_interval, alive_count, unanswered;
	int64_t next_keepalive;

	struct vec tunnels;
	const char *forwarded_agent;
	struct ssh_callbacks_struct callbacks;
	struct pollfd *waits;
	size_t waits_room;
};

/* Takes over the socket and the proxy. `proxy` and `carrier` may be NULL. */
NEVER_NULL struct session *session_new(int socket, struct proxy *proxy,
                                       const struct carrier *carrier, const char *address);
void session_free(struct session *session);

/* Exchanges keys, accepting these types of host key. */
bool session_handshake(struct session *session, const struct ssh_settings *settings,
                       const char *host_key_types, int64_t deadline, struct error *error);
/* Whether that failed because the two sides have no algorithm in common. */
bool session_is_mismatched(const struct session *session);
/* After the login: starts keepalives, and serves the agent at `forwarded_agent` unless NULL. */
void session_settle(struct session *session, const struct ssh_settings *settings,
                    const char *forwarded_agent);

struct watch session_watch(struct session *session);
/* Serves what happens by the deadline, or until `wake` is readable. False once it is dead. */
bool session_serve(struct session *session, int wake, int64_t deadline);
/* The same until the run is cancelled. It is true at the deadline too. */
bool session_wait(struct session *session, int64_t deadline, struct error *error);

bool session_is_alive(struct session *session);
/* Whether libssh holds output that the socket has not taken. */
bool session_is_congested(const struct session *session);
/* Sets the error for a dead session. Returns false. */
bool session_lost(struct session *session, struct error *error);

#endif
