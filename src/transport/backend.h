/* What each way of reaching a host supplies. Shells and become are built once, on top of it. */
#ifndef PROV_TRANSPORT_BACKEND_H
#define PROV_TRANSPORT_BACKEND_H

#include "transport/transport.h"

/* Seconds to connect and log in, unless the login or ssh_config says otherwise. */
#define DEFAULT_TIMEOUT 10

struct backend {
	/* Gives `command` to the login's shell. On a `terminal`, all output arrives as stdout. */
	struct channel *(*start)(struct connection *connection, const char *command, bool terminal,
	                         bool *no_room, struct error *error);
	/* As channel_exchange(), but `input` is never NULL. */
	enum channel_state (*exchange)(struct channel *channel, struct str *input, struct buf *out,
	                               struct buf *err, int64_t deadline, struct error *error);
	void (*send_eof)(struct channel *channel);
	void (*close_channel)(struct channel *channel);
	bool (*poll)(struct connection *connection);
	void (*close)(struct connection *connection);
};

/* Each backend's own structures begin with these two. */
struct connection {
	const struct backend *backend;
	int timeout;
	bool become_needs_terminal; /* learnt from a refusal, so that it is met only once */
};

struct channel {
	struct connection *connection;
	struct channel *terminal; /* the one that its become program runs on, or NULL */
	bool ready;               /* its shell has started */
};

struct connection *local_connection_open(const struct login *login);

/* Sets ERROR_CANCELLED, and returns false. */
bool transport_cancelled(struct error *error);

#endif
