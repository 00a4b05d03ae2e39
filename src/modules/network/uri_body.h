/* The body of the uri module's request. */
#ifndef PROV_MODULES_NETWORK_URI_BODY_H
#define PROV_MODULES_NETWORK_URI_BODY_H

#include "modules/network/request.h"

/* Sets the body and its Content-Type from `body`, `body_format`, `src` and `remote_src`. */
bool uri_add_body(struct call *call, struct http_request *request);

#endif
