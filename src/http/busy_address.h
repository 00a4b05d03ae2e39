/*
 * libcurl 7.88, which Debian 12 ships, calls connect() even on a socket that it was told is
 * connected. Linux answers that with EAGAIN, and leaves the socket alone, if the address is a
 * listener whose queue is full. libcurl takes it for "in progress", and then finds it done.
 */
#ifndef PROV_HTTP_BUSY_ADDRESS_H
#define PROV_HTTP_BUSY_ADDRESS_H

#include "http/libcurl.h"

/* Makes the address that of such a listener, which is prov's own and accepts nobody. */
void busy_address_use(struct curl_sockaddr *address);

#endif
