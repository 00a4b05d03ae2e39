/* Proving who we are, in as few round trips as the credentials allow. */
#ifndef PROV_TRANSPORT_SSH_AUTH_H
#define PROV_TRANSPORT_SSH_AUTH_H

#include "transport/ssh/route.h"
#include "transport/ssh/session.h"

/* A host that is not `trusted` is shown keys, but told no password. */
bool authenticate(struct session *session, const struct route *route, bool trusted,
                  struct error *error);

#endif
