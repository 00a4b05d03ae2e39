/* base/caller.h on the bastion: each function sends a request to remote/responder.h. */
#ifndef PROV_REMOTE_BASTION_REMOTE_CALLER_H
#define PROV_REMOTE_BASTION_REMOTE_CALLER_H

#include "base/caller.h"
#include "remote/message.h"

/* What the caller says of itself before the run. */
struct caller_details {
	const char *user;
	const char *agent;                      /* its SSH_AUTH_SOCK, or NULL */
	const char *password, *become_password; /* or NULL */
	bool has_terminal;
	enum record_state record_state;
	struct vec hops;
	struct table kept_variables; /* by name: set in its environment, and not passed */
};

/* Keeps what a MESSAGE_SSH_FILE or MESSAGE_INVENTORY brings, which saves asking. */
void remote_caller_keep(const struct message *message);
/*
 * Makes this the `caller`, which asks through the blocking `socket`. Call it once, after the last
 * remote_caller_keep() and before any thread starts. What `details` points to must last.
 */
void remote_caller_start(const struct caller_details *details, int socket);

#endif
