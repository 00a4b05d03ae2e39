/* A shell as another user, through sudo, su or doas. */
#ifndef PROV_TRANSPORT_BECOME_H
#define PROV_TRANSPORT_BECOME_H

#include "transport/backend.h"

/* channel_open() for a `become` that is not NULL. It returns once the shell has started. */
struct channel *become_open(struct connection *connection, const struct become *become,
                            bool *no_room, struct error *error);

#endif
