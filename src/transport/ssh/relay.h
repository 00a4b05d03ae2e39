/* A thread that owns a jump host's session, and joins its channels to sockets for other threads. */
#ifndef PROV_TRANSPORT_SSH_RELAY_H
#define PROV_TRANSPORT_SSH_RELAY_H

#include "transport/ssh/session.h"

struct relay;

/* Takes over the session, even if it fails. */
struct relay *relay_start(struct session *session, const char *name, struct error *error);
/* Waits for the thread. Nobody else may be using the relay. */
void relay_free(struct relay *relay);
bool relay_is_alive(struct relay *relay);
const struct carrier *relay_carrier(const struct relay *relay);

/* As connection_forward(), from any thread. For all but FORWARD_OPEN, it appends a `reason`. */
enum forward_outcome relay_forward(struct relay *relay, const char *host, int port,
                                   int64_t deadline, int *socket, struct buf *reason);

#endif
