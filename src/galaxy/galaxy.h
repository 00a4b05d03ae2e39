/* Installs roles and collections, with those that they depend on. */
#ifndef PROV_GALAXY_GALAXY_H
#define PROV_GALAXY_GALAXY_H

#include "base/value.h"

/* A [galaxy_server.NAME] section. What it does not set is NULL or 0. */
struct galaxy_server {
	const char *name, *url;
	const char *token, *username, *password;
	const char *auth_url, *client_id, *client_secret; /* to get a token by OpenID Connect */
	bool decides_certs, ignore_certs;
	int timeout;
};

enum galaxy_kinds { GALAXY_BOTH, GALAXY_ROLES, GALAXY_COLLECTIONS };

/* One of the first two is needed. */
struct galaxy_install {
	const char *role_file; /* a requirements file */
	const struct value
		*names; /* as on the command line; roles, unless `kinds` rules them out */
	enum galaxy_kinds kinds;
	const char *roles_path, *collections_path; /* one directory each; made if it is missing */
	const struct value *collection_roots;      /* where else a collection counts as installed */

	const char *server;             /* a URL or a name in server_list; it replaces that list */
	const struct vec *server_list;  /* of struct galaxy_server */
	const char *default_server;     /* if the list is empty; NULL is Ansible's public one */
	const char *token, *token_file; /* for `server` and `default_server` */
	int timeout;                    /* seconds, or 0 */

	bool force;           /* replace those that are named */
	bool force_with_deps; /* ... and those that they depend on */
	bool no_deps, ignore_errors, ignore_certs, keep_scm_meta;
	bool upgrade, pre, offline;         /* for collections */
	bool has_keyring, skips_signatures; /* prov cannot check signatures */
	bool verbose;                       /* progress also gets each request to a Galaxy server */
	void (*progress)(const char *line); /* gets what is being done; may be NULL */
};

/* Stops at the first that fails; with `ignore_errors` that is a warning. It may block. */
bool galaxy_install(const struct galaxy_install *options, struct error *error);

/* A new map: from each ansible_collections directory to its collections' names to {version}. */
struct value *galaxy_list_collections(const struct value *roots, struct error *error);
/* A new map: from each of the directories that exists to its roles' names to their versions or "".
 */
struct value *galaxy_list_roles(const struct value *directories, struct error *error);

#endif
