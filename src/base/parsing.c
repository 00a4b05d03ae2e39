#include "base/parsing.h"

#include "base/convert.h"
#include "base/warning.h"

static enum repeated_keys repeats;

void parsing_treat_repeats(enum repeated_keys how)
{
	repeats = how;
}

static bool find_repeat(const struct value *map, const struct value *key, struct error *problem)
{
	const struct value *earlier = key->loc.file ? map_get_key(map, key) : NULL;

	if (!earlier)
		return false;

	const struct map_entry *entry = map_find(map, value_str(key));
	struct buf name = { 0 };

	value_add_repr(&name, key);
	error_format(problem, ERROR_SYNTAX, key->loc, "duplicate key %s: line %u overrides line %u",
	             buf_c(&name), key->loc.line, (entry ? entry->key : earlier)->loc.line);
	buf_free(&name);
	return true;
}

bool map_accepts_key(const struct value *map, const struct value *key, struct error *error)
{
	return repeats != REPEATS_ERROR || !find_repeat(map, key, error) ||
	       error_hint(error, "duplicate_dict_key is set to error");
}

void map_set_warning_of_repeat(struct value *map, struct value *key, struct value *value)
{
	struct error warning;

	if (repeats != REPEATS_IGNORE && find_repeat(map, key, &warning))
		warn_error(&warning);
	map_set_key(map, key, value);
}
