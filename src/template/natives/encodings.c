/* Text as base64, as a digest, as a shell word, and in other character sets. */
#include "base/digest.h"
#include "base/words.h"
#include "template/native.h"

#include <errno.h>
#include <iconv.h>

static struct value *native_base64_encode(struct native_call *call)
{
	struct buf text = { 0 };

	base64_encode(&text, value_str(call->args[0]));
	return native_take_text(&text);
}

static struct value *native_base64_decode(struct native_call *call)
{
	struct buf *bytes = arena_buf(call->arena);

	if (base64_decode(bytes, value_str(call->args[0])))
		return value_string(buf_str(bytes));
	error_format(call->error, ERROR_GENERAL, NO_LOC,
	             "the text is not base64: its length or padding is wrong");
	return NULL;
}

/* hex_digest(algorithm, text) */
static struct value *native_hex_digest(struct native_call *call)
{
	const char *algorithm = value_c(call->args[0]);
	char hex[DIGEST_HEX_SIZE];

	if (digest_hex(algorithm, value_str(call->args[1]), hex))
		return value_cstring(hex);
	error_format(call->error, ERROR_GENERAL, NO_LOC, "there is no hash named '%s'", algorithm);
	return NULL;
}

static struct value *native_shell_quote(struct native_call *call)
{
	struct buf word = { 0 };

	words_quote(&word, value_str(call->args[0]));
	return native_take_text(&word);
}

static bool convert(iconv_t converter, struct str text, struct buf *out)
{
	enum { CHUNK = 4096 };
	char *rest = (char *)text.ptr;

	while (text.len > 0) {
		char *end = buf_reserve(out, CHUNK);
		size_t room = CHUNK;

		if (iconv(converter, &rest, &text.len, &end, &room) == (size_t)-1 && errno != E2BIG)
			return false;
		buf_commit(out, CHUNK - room);
	}
	return true;
}

/* recode(text, from, to), with iconv's names */
static struct value *native_recode(struct native_call *call)
{
	const char *from = value_c(call->args[1]), *to = value_c(call->args[2]);
	struct buf *text = arena_buf(call->arena);
	iconv_t converter = iconv_open(to, from);

	if ((intptr_t)converter == -1) {
		error_format(call->error, ERROR_GENERAL, NO_LOC,
		             "there is no conversion from the encoding %s to %s", from, to);
		return NULL;
	}

	bool ok = convert(converter, value_str(call->args[0]), text) ||
	          error_set(call->error, "the text cannot be converted from %s to %s", from, to);

	iconv_close(converter);
	return ok ? value_string(buf_str(text)) : NULL;
}

const struct native natives_encodings[] = {
	{ "base64_encode", native_base64_encode },
	{ "base64_decode", native_base64_decode },
	{ "hex_digest", native_hex_digest },
	{ "shell_quote", native_shell_quote },
	{ "recode", native_recode },
	{ 0 },
};
