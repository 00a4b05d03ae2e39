/*
 * Byte streams to ports as a host sees them: SSH forwards or, where those are forbidden, a relay
 * through the host's bash or nc. Make no other request of the target until forwarder_close().
 */
#ifndef PROV_TARGET_FORWARD_H
#define PROV_TARGET_FORWARD_H

#include "target/target.h"

struct forwarder;

/* NULL if the host cannot be reached. */
struct forwarder *forwarder_open(struct target *target, struct error *error);
/* Ends its relays. Forwards last as long as their sockets and the host's connection. */
void forwarder_close(struct forwarder *forwarder);
/* The same for forwarders that serve each other's forwards. */
const void *forwarder_identity(const struct forwarder *forwarder);

/*
 * As connection_forward(); with port 0, `host` is the path of a socket. FORWARD_FORBIDDEN means
 * that the host has no relay either. *relayed says that the stream ends with the forwarder.
 */
enum forward_outcome forwarder_connect(struct forwarder *forwarder, const char *host, int port,
                                       int64_t deadline, int *socket, bool *relayed,
                                       struct error *error);

/* Bytes move only in forwarder_serve(), which does not wait. The watch says when it is due. */
struct watch forwarder_watch(struct forwarder *forwarder);
bool forwarder_serve(struct forwarder *forwarder, struct error *error);
/* Waits until the socket is readable, the deadline passes or bytes have moved; then serves. */
bool forwarder_wait(struct forwarder *forwarder, int socket, int64_t deadline, struct error *error);

#endif
