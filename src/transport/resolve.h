/* Looking up a host name, with a deadline. */
#ifndef PROV_TRANSPORT_RESOLVE_H
#define PROV_TRANSPORT_RESOLVE_H

#include "base/error.h"

#include <netdb.h>

/* Returns addresses for freeaddrinfo(), or NULL and ERROR_UNREACHABLE. */
struct addrinfo *resolve(const char *host, int port, int family, int64_t deadline,
                         struct error *error);

#endif
