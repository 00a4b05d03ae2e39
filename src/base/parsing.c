#include "base/parsing.h"

#include "base/convert.h"
#include "base/warning.h"

void map_set_warning_of_repeat(struct value *map, struct value *key, struct value *value)
{
	const struct value *earlier = key->loc.file ? map_get_key(map, key) : NULL;

	if (earlier) {
		const struct map_entry *entry = map_find(map, value_str(key));
		struct buf name = { 0 };

		value_add_repr(&name, key);
		warn_at(key->loc, "duplicate key %s: line %u overrides line %u", buf_c(&name),
		        key->loc.line, (entry ? entry->key : earlier)->loc.line);
		buf_free(&name);
	}
	map_set_key(map, key, value);
}
