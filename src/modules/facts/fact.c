#include "modules/facts/fact.h"

void fact_str(struct value *map, const char *key, struct str text)
{
	map_set(map, key, value_string(text));
}

void fact_text(struct value *map, const char *key, const char *text)
{
	map_set(map, key, value_cstring(text));
}

void fact_int(struct value *map, const char *key, int64_t number)
{
	map_set(map, key, value_int(number));
}

void fact_bool(struct value *map, const char *key, bool truth)
{
	map_set(map, key, value_bool(truth));
}

static struct value *put_container(struct value *map, const char *key, enum value_type type)
{
	struct value *container = map_get(map, key);

	if (!value_is(container, type)) {
		container = type == V_MAP ? value_map() : value_list();
		map_set(map, key, container);
	}
	return container;
}

struct value *fact_map(struct value *map, const char *key)
{
	return put_container(map, key, V_MAP);
}

struct value *fact_list(struct value *map, const char *key)
{
	return put_container(map, key, V_LIST);
}
