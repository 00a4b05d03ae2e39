/* Installs roles, with those that they depend on, from git, archives and Galaxy servers. */
#ifndef PROV_GALAXY_GALAXY_H
#define PROV_GALAXY_GALAXY_H

#include "base/value.h"

/* Only `roles_path` is needed, and one of the first two. */
struct galaxy_install {
	const char *role_file;     /* a requirements file */
	const struct value *names; /* a list of "SOURCE[,VERSION[,NAME]]" */
	const char *roles_path;    /* one folder; it is made if it is missing */
	const char *server;        /* NULL is Ansible's public one */
	bool avoid_public_server;  /* without `server`, fail for a role that needs one */
	bool force;                /* replace the roles that are named */
	bool force_with_deps;      /* ... and those that they depend on */
	bool no_deps, ignore_errors, ignore_certs, keep_scm_meta;
	bool verbose;                       /* progress also gets each request to a Galaxy server */
	void (*progress)(const char *line); /* gets what is being done; may be NULL */
};

/* Stops at the first role that fails; with `ignore_errors` that is a warning. It may block. */
bool galaxy_install(const struct galaxy_install *options, struct error *error);

#endif
