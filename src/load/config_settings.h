/* Every setting that prov knows. */
#ifndef PROV_LOAD_CONFIG_SETTINGS_H
#define PROV_LOAD_CONFIG_SETTINGS_H

#include "base/value.h"

/* In a default path, stands for the `home` setting. */
#define HOME_MARK "{{ANSIBLE_HOME}}"

enum setting_type {
	SETTING_BOOL,
	SETTING_COUNT, /* an integer that is not negative */
	SETTING_TEXT,
	SETTING_CHOICE, /* an enum: the position of the text among `choices` */
	SETTING_PATH,
	SETTING_LIST,        /* separated by commas */
	SETTING_PATH_LIST,   /* the same, of paths */
	SETTING_SEARCH_PATH, /* paths separated by colons */
};

/* Names are comma-separated, and a later one overrides an earlier one. */
struct setting {
	size_t field; /* its offset in struct config */
	enum setting_type type;
	const char *keys;      /* "section.key" */
	const char *variables; /* of the environment; or NULL */
	const char *fallback;  /* the default, spelt as in the file; or NULL */
	const char *help;
	const char *choices;
};

/* Ends with a NULL `keys`. */
extern const struct setting config_settings[];

/* Whether a setting is read from this variable of the environment. */
bool config_reads_variable(struct str name);

#endif
