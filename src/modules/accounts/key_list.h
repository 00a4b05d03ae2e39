/* The text of an authorized_keys file. Pure functions, whose results live in the arena. */
#ifndef PROV_MODULES_ACCOUNTS_KEY_LIST_H
#define PROV_MODULES_ACCOUNTS_KEY_LIST_H

#include "base/arena.h"

struct key_line {
	struct str text;
	/* `blob` is empty for a comment, a blank line, or anything else that is not a key. */
	struct str options, type, blob, comment;
	bool dropped;
};

/* A struct key_line for each line. */
NEVER_NULL struct vec *key_list_parse(struct arena *arena, struct str text);
struct str key_list_text(struct arena *arena, const struct vec *lines);

/* Each tells whether it changed the list. `exclusive` drops every other line. */
bool key_list_add(struct arena *arena, struct vec *lines, const struct vec *keys, bool exclusive);
bool key_list_remove(struct vec *lines, const struct vec *keys);

#endif
