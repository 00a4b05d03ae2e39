/* key=value arguments, and the shell words of commands and INI inventories. */
#include "harness.h"

#include "base/keyvalue.h"
#include "base/words.h"

static void expect_like_line(const struct value *value, void *state)
{
	const struct value *line = state;

	EXPECT(value->loc.file == line->loc.file && value->loc.line == line->loc.line);
	EXPECT(value->type == V_MAP ||
	       (value->type == V_STRING && value->trusted == line->trusted));
}

static void parse(struct arena *arena, struct str input, bool trusted, const char *only_keys)
{
	struct value *line = value_in(arena, value_trusted(input, (struct loc){ "line", 1, 1 }));
	struct error error;

	line->trusted = trusted;

	const struct value *pairs = value_in(arena, keyvalue_parse(line, only_keys, &error));

	if (!pairs) {
		expect_placed(&error, input);
		return;
	}
	each_value(pairs, expect_like_line, line);
	MAP_EACH (entry, pairs)
		EXPECT(!only_keys || str_is(value_str(entry->key), RAW_PARAMS) ||
		       str_in_words(value_str(entry->key), only_keys));
}

/* Any text survives as a value, once it is quoted and escaped. */
static void parse_escaped(struct arena *arena, struct str input)
{
	struct buf *line = arena_buf(arena);
	struct error error;

	if (str_has_suffix(input, "\\")) /* which keeps the quotes on, as in Ansible */
		return;
	buf_add_c(line, "a=1 key=\"");
	for (size_t i = 0; i < input.len; i++) {
		if (str_contains(STR("\"'\\{"), (char[]){ input.ptr[i], '\0' }))
			buf_printf(line, "\\x%02x", input.ptr[i]);
		else
			buf_add_char(line, input.ptr[i]);
	}
	buf_add_c(line, "\" b=2");

	const struct value *pairs = value_in(
		arena, keyvalue_parse(value_in(arena, value_string(buf_str(line))), NULL, &error));

	EXPECT(map_len(pairs) == 3 && str_eq(value_str(map_get(pairs, "key")), input));
}

static void split_and_quote(struct arena *arena, struct str input, bool strip_comments)
{
	struct error error;
	struct value *words = value_in(arena, words_split(input, strip_comments, &error));
	struct buf *line = arena_buf(arena);

	if (!words)
		words = value_in(arena, value_list());
	list_push(words, value_string(input));
	LIST_EACH (word, words) {
		EXPECT(!word->trusted);
		words_quote(line, value_str(word));
		buf_add_char(line, ' ');
	}
	expect_same(words, value_in(arena, words_split(buf_str(line), strip_comments, &error)));
}

void fuzz_begin(void)
{
}

void fuzz_one(struct arena *arena, struct str input)
{
	parse(arena, input, true, NULL);
	parse(arena, input, false, "chdir,creates");
	parse_escaped(arena, input);
	split_and_quote(arena, input, input.len % 2);
}
