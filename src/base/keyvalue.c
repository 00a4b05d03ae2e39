#include "base/keyvalue.h"

#include "base/escapes.h"

static const struct {
	const char *open, *close;
} brackets[] = { { "{{", "}}" }, { "{%", "%}" }, { "{#", "#}" } };

/*
 * The line is cut at every space and newline into pieces. Pieces join into one word while a quote
 * or a bracket is open. A word keeps the spare spaces and newlines that follow it, so that the
 * plain words can be put together again with their layout.
 */
struct splitter {
	struct arena *arena;
	struct vec *words; /* of struct buf */
	char quote;
	size_t depth[COUNT_OF(brackets)];
};

static size_t count_pairs(struct str piece, const char *pair)
{
	size_t count = 0;

	for (size_t i = 0; i + 1 < piece.len; i++) {
		if (piece.ptr[i] == pair[0] && piece.ptr[i + 1] == pair[1]) {
			count++;
			i++;
		}
	}
	return count;
}

static void follow_nesting(struct splitter *splitter, struct str piece)
{
	for (size_t i = 0; i < piece.len; i++) {
		char c = piece.ptr[i];

		if ((c != '"' && c != '\'') || (i > 0 && piece.ptr[i - 1] == '\\'))
			continue;
		if (!splitter->quote)
			splitter->quote = c;
		else if (splitter->quote == c)
			splitter->quote = 0;
	}
	for (size_t i = 0; i < COUNT_OF(brackets); i++) {
		size_t opened = splitter->depth[i] + count_pairs(piece, brackets[i].open);
		size_t closed = count_pairs(piece, brackets[i].close);

		splitter->depth[i] = opened > closed ? opened - closed : 0;
	}
}

/* What would close the open quote or bracket, or NULL. */
static const char *awaited(const struct splitter *splitter)
{
	if (splitter->quote)
		return splitter->quote == '"' ? "\"" : "'";
	for (size_t i = 0; i < COUNT_OF(brackets); i++)
		if (splitter->depth[i] > 0)
			return brackets[i].close;
	return NULL;
}

static struct buf *last_word(struct splitter *splitter)
{
	if (splitter->words->len == 0)
		vec_push(splitter->words, arena_buf(splitter->arena));
	return splitter->words->items[splitter->words->len - 1];
}

static void add_piece(struct splitter *splitter, struct str piece, bool starts_line)
{
	if (piece.len > 0 && !awaited(splitter))
		vec_push(splitter->words, arena_buf(splitter->arena));
	else if (!starts_line)
		buf_add_char(last_word(splitter), ' ');
	if (piece.len > 0)
		buf_add(last_word(splitter), piece);
	follow_nesting(splitter, piece);
}

/* Returns whether a lone backslash joins the line to the next. */
static bool split_line(struct splitter *splitter, struct str line)
{
	bool continued = false;
	bool more = true;

	for (bool first = true; more; first = false) {
		struct str piece;

		more = str_split(line, ' ', &piece, &line);
		if (str_is(piece, "\\") && !splitter->quote)
			continued = true;
		else
			add_piece(splitter, piece, first);
	}
	return continued;
}

static void split_words(struct splitter *splitter, struct str text)
{
	for (bool more = true; more;) {
		struct str line;

		more = str_split(text, '\n', &line, &text);
		if (!split_line(splitter, line) && more)
			buf_add_char(last_word(splitter), '\n');
	}
}

static struct str decode_escapes(struct arena *arena, struct str rest)
{
	struct buf *out = arena_buf(arena);
	struct str plain;

	while (str_split(rest, '\\', &plain, &rest)) {
		buf_add(out, plain);
		if (!escape_take_letter(&rest, out) && !escape_take_hex(&rest, out))
			buf_add_char(out, '\\');
	}
	buf_add(out, plain);
	return buf_str(out);
}

static size_t find_equals(struct str word)
{
	for (size_t i = 1; i < word.len; i++)
		if (word.ptr[i] == '=' && word.ptr[i - 1] != '\\')
			return i;
	return STR_NOT_FOUND;
}

static struct str unquote(struct str s)
{
	if (s.len > 1 && (s.ptr[0] == '"' || s.ptr[0] == '\'') && s.ptr[s.len - 1] == s.ptr[0] &&
	    s.ptr[s.len - 2] != '\\')
		return str_slice(s, 1, s.len - 1);
	return s;
}

static struct value *string_like(const struct value *line, struct str text)
{
	struct value *string = value_string(text);

	string->trusted = line->trusted;
	string->loc = line->loc;
	return string;
}

/* Whether this text ends between braces, where = belongs to a comparison or a keyword argument. */
static bool is_inside_template(struct str text)
{
	bool is_inside = false;

	for (size_t i = 1; i < text.len; i++) {
		struct str pair = str_slice(text, i - 1, i + 1);

		if (str_is(pair, "{{") || str_is(pair, "{%"))
			is_inside = true;
		else if (str_is(pair, "}}") || str_is(pair, "%}"))
			is_inside = false;
	}
	return is_inside;
}

static struct value *collect_pairs(const struct splitter *splitter, const struct value *line,
                                   const char *only_keys)
{
	struct value *pairs = value_map();
	struct buf *raw = NULL;

	pairs->loc = line->loc;
	VEC_EACH (struct buf, written, splitter->words) {
		struct str word = decode_escapes(splitter->arena, buf_str(written));
		size_t equals = find_equals(word);
		struct str key = str_slice(word, 0, equals);

		if (equals != STR_NOT_FOUND && !is_inside_template(key) &&
		    (!only_keys || str_in_words(key, only_keys))) {
			struct str text = unquote(str_trim(str_from(word, equals + 1)));

			map_set_key(pairs, string_like(line, str_trim(key)),
			            string_like(line, text));
			continue;
		}
		if (!raw)
			raw = arena_buf(splitter->arena);
		else if (raw->len > 0 && raw->ptr[raw->len - 1] != '\n')
			buf_add_char(raw, ' ');
		if (equals == STR_NOT_FOUND && str_contains(word, "="))
			buf_add_replaced(raw, word, STR("\\="), STR("="));
		else
			buf_add(raw, buf_str(written));
	}
	if (raw)
		map_set_key(pairs, string_like(line, STR(RAW_PARAMS)),
		            string_like(line, buf_str(raw)));
	return pairs;
}

struct value *keyvalue_parse(const struct value *line, const char *only_keys, struct error *error)
{
	struct arena arena = { 0 };
	struct splitter splitter = { .arena = &arena, .words = arena_vec(&arena) };
	struct value *pairs = NULL;

	split_words(&splitter, value_str(line));
	if (awaited(&splitter)) {
		error_format(
			error, ERROR_SYNTAX, line->loc,
			"unbalanced quotes or braces in the arguments: a closing %s is missing",
			awaited(&splitter));
		error_hint(error,
		           "give the arguments as a mapping, such as 'cmd: ...', and they are "
		           "not split");
	} else {
		pairs = collect_pairs(&splitter, line, only_keys);
	}
	arena_free(&arena);
	return pairs;
}
