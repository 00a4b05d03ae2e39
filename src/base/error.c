#include "base/error.h"

#include "base/encrypted.h"
#include "base/secret.h"
#include "base/table.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

const char *loc_file(const char *path)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct table files;

	pthread_mutex_lock(&lock);

	const char *kept = table_get(&files, str_c(path));

	if (!kept) {
		kept = xstrdup(path);
		table_put(&files, str_c(path), kept);
	}
	pthread_mutex_unlock(&lock);
	return kept;
}

/* Takes over `text`. One that must be cut is masked first: half a secret is not recognised. */
static void store(char *field, size_t size, char *text)
{
	struct buf masked = { 0 };
	struct str s = str_c(text);

	if (s.len >= size) {
		secret_mask(&masked, s);
		s = buf_str(&masked);
	}
	if (s.len >= size) {
		size_t len = size - sizeof("...");

		while (len && ((unsigned char)s.ptr[len] & 0xC0) == 0x80)
			len--;
		memcpy(field, s.ptr, len);
		memcpy(field + len, "...", sizeof("..."));
	} else {
		memcpy(field, s.ptr, s.len + 1);
	}
	buf_free(&masked);
	free(text);
}

/* Keeps what the error's file holds out of a field, if that file is encrypted. */
static void unquote(const struct error *error, char *field, size_t size)
{
	struct buf masked = { 0 };

	if (!encrypted_has(error->loc.file))
		return;
	encrypted_mask(&masked, error->loc.file, str_c(field));
	store(field, size, xstrdup(buf_c(&masked)));
	buf_free(&masked);
}

void error_vformat(struct error *error, enum error_kind kind, struct loc loc, const char *format,
                   va_list arguments)
{
	store(error->message, sizeof(error->message), xvasprintf(format, arguments));
	error->kind = kind;
	error->rule = RULE_OTHER;
	error->loc = loc;
	error->hint[0] = '\0';
	unquote(error, error->message, sizeof(error->message));
}

void error_format(struct error *error, enum error_kind kind, struct loc loc, const char *format,
                  ...)
{
	va_list arguments;

	va_start(arguments, format);
	error_vformat(error, kind, loc, format, arguments);
	va_end(arguments);
}

bool error_quote(struct error *error, struct str words)
{
	struct buf masked = { 0 }, shown = { 0 };

	/* A secret would not be recognised once its NUL is spelled out. */
	if (str_find(words, STR("\0")) != STR_NOT_FOUND) {
		secret_mask(&masked, words);
		words = buf_str(&masked);
	}
	buf_add_replaced(&shown, words, STR("\0"), STR("\\0"));
	error_format(error, ERROR_GENERAL, NO_LOC, "%s", buf_c(&shown));
	buf_free(&masked);
	buf_free(&shown);
	return false;
}

bool error_hint(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	store(error->hint, sizeof(error->hint), xvasprintf(format, arguments));
	va_end(arguments);
	unquote(error, error->hint, sizeof(error->hint));
	return false;
}

bool error_prefix(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *prefix = xvasprintf(format, arguments);
	va_end(arguments);
	store(error->message, sizeof(error->message), xasprintf("%s: %s", prefix, error->message));
	free(prefix);
	unquote(error, error->message, sizeof(error->message));
	return false;
}

bool error_place(struct error *error, struct loc loc)
{
	if (error->loc.file)
		return false;
	error->loc = loc;
	unquote(error, error->message, sizeof(error->message));
	unquote(error, error->hint, sizeof(error->hint));
	return false;
}
