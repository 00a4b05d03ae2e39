/* Unicode's kinds of characters, and text in other encodings. */
#include "base/regex.h"
#include "base/utf8.h"
#include "template/native.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>

/*
 * A letter for each group of the pattern: upper, lower, other letter, decimal digit, raised or
 * lowered digit, other numeral, printable, and control.
 */
#define CLASS_LETTERS "uladsnpc"
#define CLASS_PATTERN                                                                              \
	"([\\p{Lu}\\p{Lt}])|(\\p{Ll})|(\\p{L})|(\\p{Nd})|([²³¹⁰⁴-⁹₀-₉①-⑨])|(\\p{N})|"              \
	"( |[^\\p{C}\\p{Z}])|(.)"

static char class_of(struct regex *classes, struct str character, struct error *error)
{
	if (regex_run(classes, character, REGEX_MATCH, error) == REGEX_MATCHED)
		for (size_t group = 1; group <= regex_group_count(classes); group++)
			if (regex_group(classes, group).ptr)
				return CLASS_LETTERS[group - 1];
	return 'c';
}

/* character_classes(text) -> one of CLASS_LETTERS for each character */
static struct value *native_character_classes(struct native_call *call)
{
	struct regex *classes =
		regex_compile(call->arena, STR(CLASS_PATTERN), REGEX_DOT_ALL, call->error);
	struct buf letters = { 0 };

	if (!classes)
		return NULL;
	for (struct str rest = value_str(call->args[0]); rest.len > 0;) {
		struct str character = rest;

		utf8_next(&rest);
		character.len -= rest.len;
		buf_add_char(&letters, class_of(classes, character, call->error));
	}
	return native_take_text(&letters);
}

/* Python's spellings, as iconv knows them. */
static const char *iconv_name(struct arena *arena, struct str name)
{
	struct buf *plain = arena_buf(arena);

	for (size_t i = 0; i < name.len; i++)
		if (isalnum((unsigned char)name.ptr[i]))
			buf_add_char(plain, (char)tolower((unsigned char)name.ptr[i]));
	if (str_is(buf_str(plain), "utf8sig"))
		return "utf8";
	return str_is(buf_str(plain), "shiftjis") ? "sjis" : plain->len ? buf_c(plain) : "?";
}

/* Converts as much of `rest` as can be, and leaves the rest. */
static void convert_run(iconv_t converter, struct str *rest, struct buf *out)
{
	enum { CHUNK = 4096 };
	size_t outcome;

	do {
		char *from = (char *)rest->ptr, *to = buf_reserve(out, CHUNK);
		size_t room = CHUNK;

		outcome = iconv(converter, &from, &rest->len, &to, &room);
		rest->ptr = from;
		buf_commit(out, CHUNK - room);
	} while (outcome == (size_t)-1 && errno == E2BIG);
}

/* convert_encoding(data, from, to, errors): `errors` is "strict", "ignore" or "replace" */
static struct value *native_convert_encoding(struct native_call *call)
{
	struct str data = value_str(call->args[0]), rest = data, errors = value_str(call->args[3]);
	const char *from = iconv_name(call->arena, value_str(call->args[1]));
	const char *to = iconv_name(call->arena, value_str(call->args[2]));
	bool decodes = str_is(str_c(to), "utf8");
	struct buf *out = arena_buf(call->arena);
	iconv_t converter = iconv_open(to, from);

	if ((intptr_t)converter == -1) {
		error_format(call->error, ERROR_GENERAL, NO_LOC, "the encoding '%s' is unknown",
		             value_c(call->args[decodes ? 1 : 2]));
		return NULL;
	}
	convert_run(converter, &rest, out);
	while (rest.len > 0 && str_in_words(errors, "ignore,replace")) {
		struct str mark = decodes ? STR("\xEF\xBF\xBD") : STR("?");

		if (str_is(errors, "replace"))
			buf_add(out, mark);
		if (decodes)
			rest = str_from(rest, 1);
		else
			utf8_next(&rest);
		convert_run(converter, &rest, out);
	}
	iconv_close(converter);
	if (rest.len == 0)
		return value_string(buf_str(out));
	error_format(call->error, ERROR_GENERAL, NO_LOC, "cannot convert byte %zu from %s to %s",
	             data.len - rest.len, value_c(call->args[1]), value_c(call->args[2]));
	return NULL;
}

const struct native natives_characters[] = {
	{ "character_classes", native_character_classes },
	{ "convert_encoding", native_convert_encoding },
	{ 0 },
};
