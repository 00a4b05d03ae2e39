#include "http/headers.h"

#include "base/convert.h"

#include <string.h>

bool header_is_token(struct str text)
{
	for (size_t i = 0; i < text.len; i++) {
		unsigned char c = (unsigned char)text.ptr[i];

		if (c <= ' ' || c > '~' || strchr("\"(),/:;<=>?@[\\]{}", c))
			return false;
	}
	return text.len > 0;
}

bool header_lines(struct arena *arena, const struct value *headers, struct vec *lines,
                  struct error *error)
{
	MAP_EACH (header, headers) {
		const char *name = value_text(arena, header->key);
		const char *text = value_text(arena, header->value);

		if (!header_is_token(str_c(name)))
			return error_set(error, "'%.*s' is not a valid name for a header",
			                 (int)strcspn(name, ":\r\n"), name);
		if (strpbrk(text, "\r\n") || strlen(text) < value_str(header->value).len)
			return error_set(error, "the header %s holds a line break or a NUL byte",
			                 name);
		vec_push(lines, str_trim(str_c(text)).len > 0
		                        ? arena_printf(arena, "%s: %s", name, text)
		                        : arena_printf(arena, "%s;", name));
	}
	return true;
}

static const struct map_entry *find(const struct value *headers, const char *name)
{
	MAP_EACH (header, headers)
		if (str_is_nocase(value_str(header->key), name))
			return header;
	return NULL;
}

const char *http_header(const struct value *headers, const char *name)
{
	const struct map_entry *header = find(headers, name);

	return header ? value_c(header->value) : NULL;
}

bool http_is_gzipped(const struct http_response *response)
{
	return str_is_nocase(str_c(http_header(response->headers, "content-encoding")), "gzip");
}

void http_set_header(struct arena *arena, struct http_request *request, const char *name,
                     const char *text)
{
	const struct map_entry *old = find(request->headers, name);
	struct value *headers = request->headers ? value_copy(request->headers) : value_map();

	if (old)
		map_remove(headers, value_str(old->key));
	map_set(headers, name, value_cstring(text));
	request->headers = value_in(arena, headers);
}

static void receive_status(struct arena *arena, struct http_response *response, struct str line)
{
	struct str word = { 0 };
	int64_t status = 0;

	str_next_word(&line, &word);
	str_next_word(&line, &word);
	response->status = word.len == 3 && str_to_int(word, 10, &status) ? (int)status : 0;
	response->reason = arena_dup(arena, str_trim(line));
	response->headers = value_in(arena, value_map());
}

static void receive_cookie(struct http_response *response, struct str text)
{
	struct str pair, attributes, name, value;

	str_split(text, ';', &pair, &attributes);
	if (str_split(pair, '=', &name, &value))
		map_set_str(response->cookies, str_trim(name), value_string(str_trim(value)));
}

void header_receive(struct arena *arena, struct http_response *response, struct str line)
{
	struct str name, text;
	const char *earlier;
	const char *key;

	if (str_has_prefix(line, "HTTP/")) {
		receive_status(arena, response, line);
		return;
	}
	if (!str_split(line, ':', &name, &text) || !header_is_token(name))
		return;
	key = arena_dup_lower(arena, name);
	text = str_trim(text);
	if (strcmp(key, "set-cookie") == 0)
		receive_cookie(response, text);
	earlier = value_c(map_get(response->headers, key));
	map_set(response->headers, key,
	        earlier ? value_printf("%s, %.*s", earlier, STR_FMT(text)) : value_string(text));
}
