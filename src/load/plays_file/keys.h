/* Checks a mapping of a plays file against a table of its keys. */
#ifndef PROV_LOAD_PLAYS_FILE_KEYS_H
#define PROV_LOAD_PLAYS_FILE_KEYS_H

#include "load/plays_file/plays_file.h"

enum key_type {
	KEY_TEXT,
	KEY_SECRET, /* text, or a vault string */
	KEY_TEXTS,
	KEY_BOOL,
	KEY_COUNT, /* from 0 up */
	KEY_POSITIVE,
	KEY_PORT,
	KEY_DURATION, /* "1m30s"; it becomes seconds */
	KEY_PATH,
	KEY_EXISTING_PATH,
	KEY_FILE,
	KEY_MAP,
	KEY_VARIABLES,
	KEY_ARGUMENTS, /* a mapping, or one line */
	KEY_SECTION,   /* a mapping with `keys`, or a list of one as HCL's blocks become */
	KEY_BLOCKS,    /* a list of such mappings, or one */
	KEY_LIST,      /* whose items the caller checks */
};

/* Tables end with { 0 }, or with { .keys = TABLE } to go on in that one. */
struct key {
	const char *name;
	enum key_type type;
	bool is_required;
	const struct key *keys;
};

struct checker {
	struct arena *arena;
	struct plays_file *file;
};

struct error *checker_problem(struct checker *checker, struct loc loc, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* Notes a copy of the error as a problem. */
void checker_add(struct checker *checker, const struct error *error);

/*
 * A map in the arena with what is valid, converted. `place` is "plays.playbook", or empty at the
 * top. Null and empty text count as not given, since that is how Terraform leaves things out.
 */
struct value *keys_check(struct checker *checker, const struct value *map, const struct key *keys,
                         const char *place);
bool key_is_given(const struct value *map, const char *name);

#endif
