/* Requests from the options that uri, get_url and the url lookup share, by uri's names. */
#ifndef PROV_HTTP_OPTIONS_H
#define PROV_HTTP_OPTIONS_H

#include "http/http.h"

/* All but those that name files, which are the caller's to read. Proxies are only turned off. */
bool http_from_options(struct arena *arena, const struct value *options, struct http_request *out,
                       struct error *error);

/* Reads http_proxy and its like. `variable` sets *out to NULL for one that is not set. */
bool http_read_proxies(bool (*variable)(void *state, const char *name, const char **out),
                       void *state, struct http_proxies *out);
/* The same from prov's own environment. */
struct http_proxies http_own_proxies(void);

/* Gives a request that has no login the one that this text of a .netrc file has for its host. */
void http_use_netrc(struct arena *arena, struct str netrc, struct http_request *request);

#endif
