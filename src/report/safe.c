#include "report/safe.h"

#include "base/convert.h"
#include "base/json.h"
#include "base/secret.h"
#include "base/utf8.h"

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

/* What a terminal obeys, and what reorders the text around it. */
static bool is_control(uint32_t c)
{
	return c < 0x20 || (c >= 0x7F && c < 0xA0) || (c >= 0x2028 && c <= 0x202E) ||
	       (c >= 0x2066 && c <= 0x2069);
}

static void add_character(struct buf *out, uint32_t c)
{
	if (utf8_is_stray(c))
		buf_printf(out, "\\x%02x", c - UTF8_STRAY);
	else if (c == '\n' || c == '\r')
		buf_add_c(out, c == '\n' ? "\\n" : "\\r");
	else if (is_control(c))
		buf_printf(out, "\\u%04x", c);
	else
		utf8_add(out, c);
}

static void add_spelled_out(struct buf *out, struct str text, bool keeps_newlines)
{
	while (text.len) {
		size_t plain = 0;
		for (; plain < text.len; plain++) {
			char c = text.ptr[plain];
			if ((c < ' ' || c > '~') && c != '\t' && !(c == '\n' && keeps_newlines))
				break;
		}
		buf_add(out, str_slice(text, 0, plain));
		text = str_from(text, plain);
		if (text.len)
			add_character(out, utf8_next(&text));
	}
}

static void add_masked(struct buf *out, struct str text, bool keeps_newlines)
{
	struct buf masked = { 0 };
	safe_mask(&masked, text);
	add_spelled_out(out, buf_str(&masked), keeps_newlines);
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

/* Takes what follows ESC in a sequence that sets a colour or clears the rest of the line. */
static bool take_color(struct str *rest)
{
	struct str after = *rest;
	if (!str_take_prefix(&after, "["))
		return false;
	after = str_trim_left(after, "0123456789;:");
	if (!str_take_prefix(&after, "m") && !str_take_prefix(&after, "K"))
		return false;
	*rest = after;
	return true;
}

void safe_add_output(struct buf *out, struct str line)
{
	struct buf plain = { 0 };
	struct str before;
	for (struct str after; str_split(line, '\033', &before, &after); line = after) {
		buf_add(&plain, before);
		if (!take_color(&after))
			buf_add_char(&plain, '\033');
	}
	buf_add(&plain, line);
	safe_add(out, buf_str(&plain));
	buf_free(&plain);
}

void safe_add_label(struct buf *out, const struct value *value)
{
	struct value *safe = safe_value(value);
	struct buf text = { 0 };
	value_add_text(&text, safe);
	add_spelled_out(out, buf_str(&text), false);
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
	add_spelled_out(out, buf_str(&text), true);
	buf_free(&text);
	value_release(safe);
}
