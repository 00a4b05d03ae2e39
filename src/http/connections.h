/* Open connections between requests. Each set is a libcurl multi handle, used by one thread. */
#ifndef PROV_HTTP_CONNECTIONS_H
#define PROV_HTTP_CONNECTIONS_H

#include "http/libcurl.h"

/* The set that was last used on this network, or a new one. */
CURLM *connections_take(const void *network);
void connections_give_back(const void *network, CURLM *set);

#endif
