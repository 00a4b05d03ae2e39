/* Where the encrypted values stand in the text of a YAML or JSON file. */
#ifndef PROV_BASE_YAML_VAULTS_H
#define PROV_BASE_YAML_VAULTS_H

#include "base/arena.h"
#include "base/error.h"

struct inline_vault {
	struct str source;  /* a part of the text: the value as written, with its tag and anchor */
	struct str vault;   /* what that means */
	const char *anchor; /* or NULL */
	struct loc loc;
};

/*
 * Those tagged !vault, and those under the key __ansible_vault, in order and in the arena.
 * NULL if the text is not YAML. `file` is from loc_file(), or NULL.
 */
const struct vec *yaml_find_vaults(struct arena *arena, struct str text, const char *file,
                                   struct error *error);

#endif
