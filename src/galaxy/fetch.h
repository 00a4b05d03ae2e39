/* Gets a role's files from where they are published. */
#ifndef PROV_GALAXY_FETCH_H
#define PROV_GALAXY_FETCH_H

#include "galaxy/galaxy.h"
#include "galaxy/requirement.h"
#include "http/url.h"

struct installer {
	const struct galaxy_install *options;
	struct arena *arena;
	struct error *error;
	const char *api; /* the server's version 1, ending in a slash; NULL until it is needed */
};

void installer_say(const struct installer *installer, const char *format, ...) PRINTF_LIKE(2, 3);
/* A GET with the user's proxies, and the options' view of certificates. It must give 2xx. */
bool installer_get(const struct installer *installer, const char *url, bool keep_encoding,
                   struct str *body);

/* Asks the server for the role's archive. Fills in a missing version with the latest. Or NULL. */
const char *server_find_role(struct installer *installer, struct requirement *role);
/* Makes `folder`, with the role in it or further down. `scratch` names a file that it may make. */
bool fetch_role(struct installer *installer, struct requirement *role, const char *folder,
                const char *scratch);

#endif
