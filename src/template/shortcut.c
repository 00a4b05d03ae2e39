/* The commonest template, {{ name }} or {{ name.key.key }}, answered without entering Lua. */
#include "template/bridge.h"

#include <ctype.h>

#define RESERVED_NAMES "true,True,false,False,none,None,not"

static bool is_name(struct str word)
{
	for (size_t i = 0; i < word.len; i++)
		if (!isalnum((unsigned char)word.ptr[i]) && word.ptr[i] != '_')
			return false;
	return word.len > 0 && !isdigit((unsigned char)word.ptr[0]);
}

static bool is_path(struct str rest)
{
	struct str word;
	const char *excluded = RESERVED_NAMES;

	for (bool more = true; more; excluded = DICT_METHODS) {
		more = str_split(rest, '.', &word, &rest);
		if (!is_name(word) || str_in_words(word, excluded))
			return false;
	}
	return true;
}

/* A string is copied, so that it can take the template's place. */
static struct value *result_from(const struct value *found)
{
	if (!found || !value_is_final(found))
		return NULL;
	if (found->type != V_STRING)
		return value_retain(found);

	struct value *copy = value_string(found->string);

	copy->trusted = found->trusted;
	copy->spells = found->spells;
	return copy;
}

struct value *shortcut_render(const struct value *variables, struct str source)
{
	struct value *variable = NULL;
	struct error ignored; /* Lua meets it again, and reports it */
	struct str word;

	if (!str_take_prefix(&source, "{{") || !str_has_suffix(source, "}}"))
		return NULL;

	struct str path = str_trim(str_slice(source, 0, source.len - 2));

	if (!is_path(path) || !str_next_field(&path, '.', &word) ||
	    !mapping_get(variables, word, &variable, &ignored))
		return NULL;

	const struct value *found = variable;

	while (str_next_field(&path, '.', &word))
		found = map_get_str(found, word);

	struct value *result = result_from(found);

	value_release(variable);
	return result;
}
