/* Unicode's kinds of characters, and text in other encodings. */
#include "base/utf8.h"
#include "template/native.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/*
 * A letter for each group of the pattern: upper, lower, other letter, decimal digit, raised or
 * lowered digit, other numeral, and printable.
 */
#define CLASS_LETTERS "uladsnp"
#define CLASS_PATTERN                                                                                  \
	"([\\p{Lu}\\p{Lt}])|(\\p{Ll})|(\\p{L})|(\\p{Nd})|([²³¹⁰⁴-⁹₀-₉①-⑨])|(\\p{N})|" \
	"( |[^\\p{C}\\p{Z}])"

/* PCRE2 is used directly, since Python's syntax has no \p. */
static const pcre2_code *class_pattern(void)
{
	static pcre2_code *pattern;
	PCRE2_SIZE offset;
	int failure;

	if (!pattern)
		pattern = pcre2_compile((PCRE2_SPTR)CLASS_PATTERN, PCRE2_ZERO_TERMINATED,
		                        PCRE2_UTF | PCRE2_ANCHORED, &failure, &offset, NULL);
	if (!pattern)
		out_of_memory();
	return pattern;
}

/* character_classes(text) -> for each character one of CLASS_LETTERS, or 'c' for a control */
static struct value *native_character_classes(struct native_call *call)
{
	pcre2_match_data *match = pcre2_match_data_create_from_pattern(class_pattern(), NULL);
	struct buf letters = { 0 };

	for (struct str rest = value_str(call->args[0]); rest.len > 0;) {
		const char *start = rest.ptr;

		utf8_next(&rest);
		/* The count of groups ends with the one that matched, and includes the whole. */
		int groups = pcre2_match(class_pattern(), (PCRE2_SPTR)start,
		                         (size_t)(rest.ptr - start), 0, 0, match, NULL);
		buf_add(&letters,
		        groups > 1 ? (struct str){ &CLASS_LETTERS[groups - 2], 1 } : STR("c"));
	}
	pcre2_match_data_free(match);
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
