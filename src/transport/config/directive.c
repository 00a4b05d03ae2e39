#include "transport/config/directive.h"

#include <string.h>

#define BLANKS " \t\r\n\f"

bool directive_is(const struct directive *directive, const char *name)
{
	return directive->keyword && strcmp(directive->keyword->name, name) == 0;
}

/* Takes one word, with OpenSSH's quotes and backslashes. False if a quote is left open. */
static bool take_word(struct str *rest, struct buf *word)
{
	char quote = 0;
	size_t i = 0;

	for (; i < rest->len && (quote || !char_in(rest->ptr[i], BLANKS)); i++) {
		char c = rest->ptr[i];

		if (c == '\\' && i + 1 < rest->len &&
		    char_in(rest->ptr[i + 1], quote ? "'\"\\" : "'\"\\ "))
			buf_add_char(word, rest->ptr[++i]);
		else if (quote && c == quote)
			quote = 0;
		else if (!quote && char_in(c, "'\""))
			quote = c;
		else
			buf_add_char(word, c);
	}
	*rest = str_trim_left(str_from(*rest, i), BLANKS);
	return !quote;
}

static bool split_words(struct arena *arena, struct str rest, struct vec *words)
{
	struct buf word = { 0 };
	bool closed = true;

	while (closed && rest.len > 0 && rest.ptr[0] != '#') {
		closed = take_word(&rest, &word);
		vec_push(words, arena_dup(arena, buf_str(&word)));
		buf_truncate(&word, 0);
	}
	buf_free(&word);
	return closed;
}

static struct directive *begin(struct arena *arena, struct str name, struct loc loc)
{
	struct directive *directive = ARENA_NEW(arena, struct directive);

	directive->keyword = ssh_keyword_find(name);
	directive->name = arena_dup(arena, name);
	directive->words = arena_vec(arena);
	directive->loc = loc;
	return directive;
}

static bool finish(struct directive *directive, struct error *error)
{
	const struct ssh_keyword *keyword = directive->keyword;

	if (!keyword)
		return true;
	directive->value = directive->words->len > 0 ? directive->words->items[0] : "";
	if (!*directive->value)
		return error_at(error, directive->loc, "the SSH option %s needs a value",
		                directive->name);
	if (keyword->takes != TAKES_WORDS && directive->words->len > 1) {
		error_format(error, ERROR_GENERAL, directive->loc,
		             "the SSH option %s takes one value", directive->name);
		return error_hint(error, "put a value with spaces in double quotes");
	}
	return ssh_keyword_check(keyword, directive->value, directive->loc, error);
}

struct directive *directive_new(struct arena *arena, const char *name, const char *value,
                                struct error *error)
{
	struct directive *directive = begin(arena, str_c(name), NO_LOC);

	vec_push(directive->words, value);
	return finish(directive, error) ? directive : NULL;
}

bool directive_parse(struct arena *arena, struct str line, struct loc loc, struct vec *directives,
                     struct error *error)
{
	struct str text = str_trim_left(str_trim_right(line, BLANKS), BLANKS);
	size_t length = 0;

	if (text.len == 0 || text.ptr[0] == '#')
		return true;
	if (loc.file)
		loc.column = (uint32_t)(text.ptr - line.ptr) + 1;
	if (memchr(text.ptr, 0, text.len))
		return error_at(error, loc,
		                "a NUL byte in the SSH configuration: save it as UTF-8");
	while (length < text.len && !char_in(text.ptr[length], BLANKS "="))
		length++;

	struct directive *directive = begin(arena, str_slice(text, 0, length), loc);
	struct str rest = str_trim_left(str_from(text, length), BLANKS "=");

	if (!directive->keyword || directive->keyword->takes == TAKES_COMMAND)
		vec_push(directive->words, arena_dup(arena, rest));
	else if (!split_words(arena, rest, directive->words))
		return error_at(error, loc, "a quote is not closed in the SSH option %s",
		                directive->name);
	vec_push(directives, directive);
	return finish(directive, error);
}
