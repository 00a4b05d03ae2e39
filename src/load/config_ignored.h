/* What is set in ansible.cfg or the environment, and is not among prov's settings. */
#ifndef PROV_LOAD_CONFIG_IGNORED_H
#define PROV_LOAD_CONFIG_IGNORED_H

#include "base/value.h"

enum ignored_kind {
	IGNORED_HARMLESS,    /* it cannot change what a run does */
	IGNORED_REMOVED,     /* nor does ansible-core read it any more */
	IGNORED_OF_PLUGIN,   /* a Python plugin may read it by itself */
	IGNORED_OF_GALAXY,   /* `prov galaxy` reads it, for a server of server_list */
	IGNORED_UNSUPPORTED, /* a run may differ without it: a warning */
	IGNORED_MISTAKEN,    /* likely meant to be a setting of prov: a warning */
	IGNORED_UNKNOWN,
};

struct ignored_setting {
	const char *name; /* "section.key", or a variable's */
	struct str text;
	struct loc loc; /* only in the file */
	enum ignored_kind kind;
	bool may_be_secret;
};

/* Returns them, in the arena, having warned of those that matter. `entries` are the file's. */
const struct vec *config_find_ignored(struct arena *arena, const struct value *entries);

#endif
