#include "modules/accounts/key_list.h"

#include "base/value.h"

/* Takes what precedes the first of `separators` that is outside double quotes. */
static struct str take_unquoted(struct str *rest, const char *separators)
{
	bool quoted = false;
	struct str piece;
	size_t i;

	for (i = 0; i < rest->len; i++) {
		char c = rest->ptr[i];

		if (c == '\\' && str_has_prefix(str_from(*rest, i + 1), "\""))
			i++;
		else if (c == '"')
			quoted = !quoted;
		else if (!quoted && char_in(c, separators))
			break;
	}
	piece = str_slice(*rest, 0, i);
	*rest = str_from(*rest, i + 1);
	return piece;
}

static bool is_key_type(struct str word)
{
	static const char *const prefixes[] = { "ssh-", "ecdsa-sha2-", "rsa-sha2-", "sk-",
		                                "webauthn-sk-" };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (str_has_prefix(word, prefixes[i]))
			return true;
	return false;
}

static struct str single_spaced(struct arena *arena, struct str text)
{
	struct buf *out = arena_buf(arena);
	struct str word;

	while (str_next_word(&text, &word)) {
		buf_add_c(out, out->len > 0 ? " " : "");
		buf_add(out, word);
	}
	return buf_str(out);
}

static void parse_line(struct arena *arena, struct key_line *line)
{
	struct str rest = str_trim(line->text);

	if (str_has_prefix(rest, "#"))
		return;
	line->type = take_unquoted(&rest, " \t");
	if (!is_key_type(line->type)) {
		line->options = line->type;
		if (!str_next_word(&rest, &line->type) || !is_key_type(line->type))
			return;
	}
	if (str_next_word(&rest, &line->blob))
		line->comment = single_spaced(arena, rest);
}

struct vec *key_list_parse(struct arena *arena, struct str text)
{
	struct vec *lines = arena_vec(arena);
	struct str piece;

	text = str_skip_bom(text);
	while (str_next_line(&text, &piece)) {
		struct key_line *line = ARENA_NEW(arena, struct key_line);

		line->text = piece;
		parse_line(arena, line);
		vec_push(lines, line);
	}
	return lines;
}

/* As Ansible writes it, with a space before even an empty comment. */
struct str key_list_text(struct arena *arena, const struct vec *lines)
{
	struct buf *out = arena_buf(arena);

	VEC_EACH (struct key_line, line, lines) {
		if (line->dropped)
			continue;
		if (line->blob.len == 0)
			buf_add(out, line->text);
		else
			buf_printf(out, "%.*s%s%.*s %.*s %.*s", STR_FMT(line->options),
			           line->options.len > 0 ? " " : "", STR_FMT(line->type),
			           STR_FMT(line->blob), STR_FMT(line->comment));
		buf_add_char(out, '\n');
	}
	return (struct str){ buf_c(out), out->len };
}

static struct value *option_set(struct arena *arena, struct str options)
{
	struct value *set = value_in(arena, value_map());

	while (options.len > 0)
		map_set_str(set, take_unquoted(&options, ","), value_null());
	return set;
}

static bool same_settings(struct arena *arena, const struct key_line *a, const struct key_line *b)
{
	return str_eq(a->type, b->type) && str_eq(a->comment, b->comment) &&
	       value_equal(option_set(arena, a->options), option_set(arena, b->options));
}

/* From each blob to the position of the last key that has it. */
static struct value *index_keys(const struct vec *keys)
{
	struct value *index = value_map();

	VEC_EACH (struct key_line, key, keys)
		map_set_str(index, key->blob, value_int((int64_t)key_index));
	return index;
}

bool key_list_add(struct arena *arena, struct vec *lines, const struct vec *keys, bool exclusive)
{
	const struct value *index = value_in(arena, index_keys(keys));
	bool *present = arena_alloc(arena, keys->len + 1), changed = false;

	VEC_EACH (struct key_line, line, lines) {
		const struct value *position = map_get_str(index, line->blob);

		if (position && same_settings(arena, line, keys->items[position->integer]))
			present[position->integer] = true;
		else if (position || exclusive)
			changed = line->dropped = true;
	}
	MAP_EACH (entry, index)
		if (!present[entry->value->integer]) {
			vec_push(lines, keys->items[entry->value->integer]);
			changed = true;
		}
	return changed;
}

bool key_list_remove(struct vec *lines, const struct vec *keys)
{
	struct value *index = index_keys(keys);
	bool changed = false;

	VEC_EACH (struct key_line, line, lines)
		if (map_get_str(index, line->blob))
			changed = line->dropped = true;
	value_release(index);
	return changed;
}
