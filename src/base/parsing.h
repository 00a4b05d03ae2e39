/* Rules that the JSON and YAML readers share. */
#ifndef PROV_BASE_PARSING_H
#define PROV_BASE_PARSING_H

#include "base/value.h"

/* Ansible's duplicate_dict_key, in the order of its names. */
enum repeated_keys { REPEATS_WARN, REPEATS_ERROR, REPEATS_IGNORE };
#define REPEATED_KEYS_NAMES "warn,error,ignore"
/* Before other threads start. */
void parsing_treat_repeats(enum repeated_keys how);
/* False, with both lines, if a file gives the key twice and that is to be an error. */
bool map_accepts_key(const struct value *map, const struct value *key, struct error *error);
/* map_set_key(), warning with both lines if a file gives the key twice. */
void map_set_warning_of_repeat(struct value *map, struct value *key, struct value *value);
/* The error for data past VALUE_MAX_DEPTH. */
static inline bool refuse_nesting(struct error *error, struct loc loc)
{
	return error_syntax(error, loc, "data is nested past the limit of %d levels",
	                    VALUE_MAX_DEPTH);
}

/* The error for untrusted text past VALUE_MAX_COUNT. */
static inline bool refuse_count(struct error *error, struct loc loc)
{
	return error_syntax(error, loc, "data is past the limit of %d values", VALUE_MAX_COUNT);
}

#endif
