#include "modules/files/text.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <string.h>

bool text_next_line(struct str *rest, struct str *line)
{
	const char *end = rest->len > 0 ? memchr(rest->ptr, '\n', rest->len) : NULL;

	*line = (struct str){ rest->ptr, end ? (size_t)(end + 1 - rest->ptr) : rest->len };
	if (line->len == 0)
		return false;
	*rest = (struct str){ rest->ptr + line->len, rest->len - line->len };
	return true;
}

struct str text_without_line_end(struct str line)
{
	return str_trim_right(line, "\r\n");
}

struct str text_start(struct str text)
{
	return (struct str){ text.ptr, 0 };
}

struct str text_end(struct str text)
{
	return (struct str){ text.ptr + text.len, 0 };
}

struct str text_splice(struct arena *arena, struct str text, struct str part, struct str insert)
{
	size_t start = (size_t)(part.ptr - text.ptr);
	struct buf *out = arena_buf(arena);

	buf_add(out, str_slice(text, 0, start));
	buf_add(out, insert);
	buf_add(out, str_from(text, start + part.len));
	return buf_str(out);
}

struct str text_terminated(struct arena *arena, struct str text)
{
	if (text.len == 0 || str_has_suffix(text, "\n"))
		return text;
	return text_splice(arena, text, text_end(text), STR("\n"));
}

struct str text_with_plain_newlines(struct arena *arena, struct str text)
{
	struct buf *out;

	if (!str_contains(text, "\r"))
		return text;
	out = arena_buf(arena);
	buf_add_replaced(out, text, STR("\r\n"), STR("\n"));
	for (size_t i = 0; i < out->len; i++)
		if (out->ptr[i] == '\r')
			out->ptr[i] = '\n';
	return buf_str(out);
}

/* Python takes any punctuation in a name; iconv knows each of them without it. */
static const char *iconv_name(struct arena *arena, const char *encoding)
{
	struct buf *name = arena_buf(arena);

	for (; *encoding; encoding++)
		if (isalnum((unsigned char)*encoding))
			buf_add_char(name, (char)toupper((unsigned char)*encoding));
	return str_is(buf_str(name), "SHIFTJIS") ? "SJIS" : buf_c(name);
}

static bool convert(iconv_t converter, struct str text, struct buf *out)
{
	char *input = (char *)text.ptr;
	size_t left = text.len;
	bool flushed = false;

	while (!flushed) {
		size_t size = left + 64, room = size;
		char *output = buf_reserve(out, size);
		size_t done;

		flushed = left == 0;
		done = iconv(converter, flushed ? NULL : &input, &left, &output, &room);
		buf_commit(out, size - room);
		if (done == (size_t)-1 && errno != E2BIG)
			return false;
	}
	return true;
}

static bool recode(struct call *call, const char *encoding, bool decoding, struct str *text)
{
	const char *name = encoding ? iconv_name(call->arena, encoding) : "";
	struct buf *out;
	iconv_t converter;
	bool ok;

	if (!*name || strcmp(name, "UTF8") == 0)
		return true;
	converter = decoding ? iconv_open("UTF-8", name) : iconv_open(name, "UTF-8");
	if ((intptr_t)converter == -1)
		return call_fail(call, "unknown encoding: %s", encoding);
	out = arena_buf(call->arena);
	ok = convert(converter, *text, out);
	iconv_close(converter);
	if (!ok)
		return call_fail(call,
		                 decoding ? "the file is not valid %s"
		                          : "the text has a character that %s cannot hold",
		                 encoding);
	*text = buf_str(out);
	return true;
}

bool text_decode(struct call *call, const char *encoding, struct str *text)
{
	return recode(call, encoding, true, text);
}

bool text_encode(struct call *call, const char *encoding, struct str *text)
{
	return recode(call, encoding, false, text);
}

struct regex *text_regex_arg(struct call *call, const char *name, unsigned flags)
{
	struct regex *regex = regex_compile(call->arena, arg_str(call, name), flags, call->error);

	if (!regex) {
		error_prefix(call->error, "%s", name);
		error_place(call->error, arg_loc(call, name));
	}
	return regex;
}

bool text_search(struct call *call, struct regex *regex, struct str text, bool *found)
{
	enum regex_outcome outcome = regex_run(regex, text, REGEX_SEARCH, call->error);

	*found = outcome == REGEX_MATCHED;
	return outcome != REGEX_FAILED;
}
