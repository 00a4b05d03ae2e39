#include "report/safe.h"

#include "base/convert.h"
#include "base/json.h"
#include "base/printable.h"
#include "base/secret.h"

#include <math.h>

static bool shows_secrets;

void safe_show_secrets(bool show)
{
	shows_secrets = show;
}

void safe_mask(struct buf *out, struct str text)
{
	if (shows_secrets)
		buf_add(out, text);
	else
		secret_mask(out, text);
}

/* A secret made of digits may have become a number. */
static struct value *safe_scalar(const struct value *value)
{
	struct buf number = { 0 }, masked = { 0 };
	if (value->type != V_STRING)
		value_add_text(&number, value);
	struct str text = value->type == V_STRING ? value->string : buf_str(&number);
	safe_mask(&masked, text);
	bool is_fit = str_eq(text, buf_str(&masked)) &&
	              (value->type != V_FLOAT || isfinite(value->number));
	struct value *safe = is_fit ? value_retain(value) : value_string(buf_str(&masked));
	buf_free(&number);
	buf_free(&masked);
	return safe;
}

struct value *safe_value(const struct value *value)
{
	if (value_is_nothing(value))
		return value_null();
	if (value->type == V_BOOL)
		return value_bool(value->boolean);
	if (value_is_sequence(value)) {
		struct value *list = value->type == V_TUPLE ? value_tuple() : value_list();
		LIST_EACH (item, value)
			list_push(list, safe_value(item));
		return list;
	}
	if (value->type == V_MAP) {
		struct value *map = value_map();
		MAP_EACH (entry, value)
			map_set_key(map, safe_value(entry->key), safe_value(entry->value));
		return map;
	}
	return safe_scalar(value);
}

static void add_masked(struct buf *out, struct str text, bool keeps_newlines)
{
	struct buf masked = { 0 };
	safe_mask(&masked, text);
	printable_add(out, buf_str(&masked), keeps_newlines);
	buf_free(&masked);
}

void safe_add(struct buf *out, struct str text)
{
	add_masked(out, text, false);
}

void safe_add_c(struct buf *out, const char *text)
{
	safe_add(out, str_c(text));
}

void safe_add_lines(struct buf *out, struct str text)
{
	add_masked(out, text, true);
}

void safe_add_output(struct buf *out, struct str line)
{
	struct buf plain = { 0 };
	printable_drop_colors(&plain, line);
	safe_add(out, buf_str(&plain));
	buf_free(&plain);
}

void safe_add_label(struct buf *out, const struct value *value)
{
	struct value *safe = safe_value(value);
	struct buf text = { 0 };
	value_add_text(&text, safe);
	printable_add(out, buf_str(&text), false);
	buf_free(&text);
	value_release(safe);
}

void safe_add_json(struct buf *out, const struct value *value, bool indented)
{
	struct json_style style = { .sort_keys = true,
		                    .keep_unicode = true,
		                    .indent = indented ? "    " : NULL };
	struct value *safe = safe_value(value);
	struct buf text = { 0 };
	json_write(&text, safe, &style);
	printable_add(out, buf_str(&text), true);
	buf_free(&text);
	value_release(safe);
}
