/* Deciding whether a server is the host that was meant, before it is told anything. */
#ifndef PROV_TRANSPORT_SSH_HOST_KEY_H
#define PROV_TRANSPORT_SSH_HOST_KEY_H

#include "transport/ssh/route.h"

#include <libssh/libssh.h>

struct host_key_check {
	struct arena arena;
	const struct route *route;
	const char *name;  /* in known_hosts */
	struct vec *known; /* struct known_key */
	struct vec *pins;  /* fingerprints */
	bool pin_lacks_type;
	const char *types; /* to ask the server for: those that can be checked come first */
	bool doubted;      /* the key has changed, and checking is off */
};

/* Call host_key_finish() whatever the outcome. */
bool host_key_prepare(struct host_key_check *check, const struct route *route, struct error *error);
bool host_key_verify(struct host_key_check *check, ssh_session ssh, struct error *error);
/* After a refusal: if a key of another type might pass, takes this one's out of `types`. */
bool host_key_drop_type(struct host_key_check *check, ssh_session ssh);
void host_key_finish(struct host_key_check *check);

#endif
