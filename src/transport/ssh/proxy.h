/* A running ProxyCommand. */
#ifndef PROV_TRANSPORT_SSH_PROXY_H
#define PROV_TRANSPORT_SSH_PROXY_H

#include "base/buf.h"
#include "base/error.h"

struct proxy;

/* Sets *socket to the other end of its standard input and output. */
struct proxy *proxy_start(const char *command, int *socket, struct error *error);

/* These accept NULL. The complaint is the end of what it wrote to its standard error. */
void proxy_add_complaint(const struct proxy *proxy, struct buf *text);
/* Whether it complained of something other than a server that hung up. */
bool proxy_has_failed(const struct proxy *proxy);
void proxy_stop(struct proxy *proxy);

#endif
