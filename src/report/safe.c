#include "report/safe.h"

#include "base/convert.h"
#include "base/encrypted.h"
#include "base/json.h"
#include "base/printable.h"
#include "base/secret_marks.h"

#include <math.h>

static bool is_asked_to_show;
static _Thread_local bool insists;

void safe_show_secrets(bool show)
{
	is_asked_to_show = show;
}

void safe_insist(bool on)
{
	insists = on;
}

static bool shows_secrets(void)
{
	return is_asked_to_show && !insists;
}

void safe_mask(struct buf *out, struct str text)
{
	if (shows_secrets())
		buf_add(out, text);
	else
		secret_mask(out, text);
}

static bool has_own_secrets(void)
{
	return !shows_secrets() && (secret_shorts() || secret_source());
}

void safe_mask_own(struct buf *out, struct str text)
{
	struct buf masked = { 0 };

	if (!has_own_secrets()) {
		buf_add(out, text);
		return;
	}
	secret_mask_with(secret_source() ? &masked : out, text, secret_shorts());
	for (struct str rest = buf_str(&masked), line; rest.len; rest = str_from(rest, line.len)) {
		size_t end = str_find(rest, STR("\n"));

		line = end == STR_NOT_FOUND ? rest : str_slice(rest, 0, end + 1);
		encrypted_mask(out, secret_source(), line);
	}
	buf_free(&masked);
}

/* A new value without the marked secrets, or the words of the file that the task is written in. */
static struct value *without_own_secrets(const struct value *value)
{
	if (!secret_source())
		return secret_hidden(value);
	if (value->type == V_STRING) {
		struct value *hidden = secret_hidden(value);
		struct buf masked = { 0 };

		safe_mask_own(&masked, hidden->string);
		value_release(hidden);
		hidden = value_string(buf_str(&masked));
		buf_free(&masked);
		return hidden;
	}
	if (value->type != V_MAP && !value_is_sequence(value))
		return secret_hidden(value);
	return value_convert_items(value, without_own_secrets);
}

const struct value *safe_own_value(struct arena *arena, const struct value *value)
{
	return value && has_own_secrets() ? value_in(arena, without_own_secrets(value)) : value;
}

const struct error *safe_own_error(struct arena *arena, const struct error *error)
{
	if (!error || !secret_shorts())
		return error;

	struct error *safe = ARENA_NEW(arena, struct error);
	struct buf *message = arena_buf(arena), *hint = arena_buf(arena);

	safe_mask_own(message, str_c(error->message));
	safe_mask_own(hint, str_c(error->hint));
	error_format(safe, error->kind, error->loc, "%s", buf_c(message));
	error_hint(safe, "%s", buf_c(hint));
	return safe;
}

const struct value *safe_own_result(struct arena *arena, const struct value *result)
{
	if (!has_own_secrets())
		return result;

	struct value *safe = value_in(arena, value_map());

	MAP_EACH (entry, result)
		map_set_key(safe, value_retain(entry->key),
		            str_is(value_str(entry->key), "diff")
		                    ? value_retain(entry->value)
		                    : without_own_secrets(entry->value));
	return safe;
}

/* A secret made of digits may have become a number. */
static struct value *safe_scalar(const struct value *value)
{
	if (!secret_has_any() && (value->type == V_STRING || value->type == V_INT))
		return value_retain(value);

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
	if (!value->secrecy || shows_secrets())
		return safe_scalar(value);

	struct value *hidden = secret_hidden(value);
	struct value *safe = safe_scalar(hidden);

	value_release(hidden);
	return safe;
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

static void send_json_so_far(struct buf *text, void *state)
{
	struct page *page = state;
	printable_add(&page->text, buf_str(text), true);
	buf_truncate(text, 0);
	page_send(page);
}

/* `page` is the one that `out` belongs to, or NULL. */
static void add_json(struct buf *out, struct page *page, const struct value *value, bool indented)
{
	struct json_style style = { .sort_keys = true,
		                    .keep_unicode = true,
		                    .indent = indented ? "    " : NULL,
		                    .drain = page ? send_json_so_far : NULL,
		                    .state = page };
	struct value *safe = safe_value(value);
	struct buf text = { 0 };
	json_write(&text, safe, &style);
	printable_add(out, buf_str(&text), true);
	buf_free(&text);
	value_release(safe);
}

void safe_add_json(struct buf *out, const struct value *value, bool indented)
{
	add_json(out, NULL, value, indented);
}

void safe_show_json(struct page *page, const struct value *value, bool indented)
{
	add_json(&page->text, page, value, indented);
}
