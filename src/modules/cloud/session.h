/* What the whole run knows of a set of credentials: their token, or that they were refused. */
#ifndef PROV_MODULES_CLOUD_SESSION_H
#define PROV_MODULES_CLOUD_SESSION_H

#include "modules/cloud/api.h"

/* The right to send one request. */
struct pass {
	const struct value *headers; /* of the token, or NULL */
	const char *name;
	bool on_trial; /* other hosts wait to see whether its credentials work */
};

/* Logs in if need be. session_leave() must follow if it succeeds. */
bool session_enter(struct api *api, struct pass *pass);
/* Learns from api->last and, after a 401, from the call's error. */
void session_leave(struct api *api, const struct pass *pass);

#endif
