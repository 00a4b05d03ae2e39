#include "report/sarif.h"

#include "base/convert.h"
#include "base/path.h"
#include "base/version.h"

#include <ctype.h>

/* Both take over the value. */
static struct value *map_of(const char *key, struct value *value)
{
	struct value *map = value_map();

	map_set(map, key, value);
	return map;
}

static struct value *list_of(struct value *item)
{
	struct value *list = value_list();

	list_push(list, item);
	return list;
}

/* Relative within the working directory, as services match it with a repository's files. */
static struct value *uri_of(const char *path)
{
	struct arena arena = { 0 };
	struct buf *uri = arena_buf(&arena);
	struct str rest = str_c(path);

	if (!str_take_prefix(&rest, path_join(&arena, path_absolute(&arena, "."), "")) &&
	    path[0] == '/')
		buf_add_c(uri, "file://");
	for (size_t i = 0; i < rest.len; i++) {
		unsigned char c = (unsigned char)rest.ptr[i];

		buf_printf(uri, isalnum(c) || char_in((char)c, "/-._~") ? "%c" : "%%%02X", c);
	}

	struct value *value = value_string(buf_str(uri));

	arena_free(&arena);
	return value;
}

static struct value *location_of(const struct value *finding)
{
	const struct value *line = map_get(finding, "line"), *column = map_get(finding, "column");
	struct value *place = map_of("artifactLocation",
	                             map_of("uri", uri_of(value_c(map_get(finding, "file")))));

	if (value_truthy(line)) {
		struct value *region = map_of("startLine", value_retain(line));

		if (value_truthy(column))
			map_set(region, "startColumn", value_retain(column));
		map_set(place, "region", region);
	}
	return map_of("physicalLocation", place);
}

static struct value *result_of(const struct value *finding)
{
	const char *hint = value_c(map_get(finding, "hint"));
	struct value *result = map_of("ruleId", value_retain(map_get(finding, "rule")));

	map_set(result, "level", value_retain(map_get(finding, "level")));
	map_set(result, "message",
	        map_of("text", value_printf("%s%s%s", value_c(map_get(finding, "message")),
	                                    hint ? "\n" : "", hint ? hint : "")));
	if (value_c(map_get(finding, "file")))
		map_set(result, "locations", list_of(location_of(finding)));
	return result;
}

static struct value *driver_of(const struct value *rules)
{
	struct value *driver = map_of("name", value_cstring("prov")), *described = value_list();

	MAP_EACH (entry, rules) {
		struct value *rule = map_of("id", value_retain(entry->key));

		map_set(rule, "shortDescription", map_of("text", value_retain(entry->value)));
		list_push(described, rule);
	}
	map_set(driver, "version", value_cstring(PROV_VERSION));
	map_set(driver, "rules", described);
	return driver;
}

struct value *sarif_document(const struct value *findings, const struct value *rules)
{
	struct value *document = map_of("version", value_cstring("2.1.0"));
	struct value *run = map_of("tool", map_of("driver", driver_of(rules)));

	map_set(run, "columnKind", value_cstring("unicodeCodePoints"));
	map_set(run, "results", value_convert_items(findings, result_of));
	map_set(document, "$schema",
	        value_cstring("https://json.schemastore.org/sarif-2.1.0.json"));
	map_set(document, "runs", list_of(run));
	return document;
}
