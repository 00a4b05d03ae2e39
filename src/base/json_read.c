/*
 * json-c keeps no places, clamps large integers and accepts more than JSON, so the structure is
 * walked here, and json-c decodes the escapes in strings.
 */
#include "base/json.h"

#include "base/parsing.h"
#include "base/utf8.h"

#include <json-c/json.h>
#include <limits.h>
#include <math.h>

struct reader {
	struct str rest;
	const char *line_start;
	uint32_t line;
	const char *file;
	bool trusted;
	struct error *error;
	size_t count;
};

static struct value *read_value(struct reader *reader, int depth);

static struct loc here(const struct reader *reader)
{
	return (struct loc){ reader->file, reader->line,
		             (uint32_t)(reader->rest.ptr - reader->line_start) + 1 };
}

static struct value *refuse(struct reader *reader, const char *problem)
{
	struct loc loc = here(reader);

	if (reader->file)
		error_format(reader->error, ERROR_SYNTAX, loc, "invalid JSON: %s", problem);
	else
		error_format(reader->error, ERROR_SYNTAX, NO_LOC,
		             "invalid JSON at line %u, column %u: %s", loc.line, loc.column,
		             problem);
	return NULL;
}

static void skip_space(struct reader *reader)
{
	for (; reader->rest.len; reader->rest.ptr++, reader->rest.len--) {
		char c = reader->rest.ptr[0];

		if (c == '\n') {
			reader->line++;
			reader->line_start = reader->rest.ptr + 1;
		} else if (c != ' ' && c != '\t' && c != '\r') {
			return;
		}
	}
}

static bool take(struct reader *reader, const char *token)
{
	skip_space(reader);
	return str_take_prefix(&reader->rest, token);
}

/* As in Python, a lone \udc80 to \udcff is a byte that is not UTF-8. json-c would lose it. */
static void add_with_stray_bytes(struct buf *out, struct str rest)
{
	int64_t previous = 0;
	struct str plain;

	while (str_split(rest, '\\', &plain, &rest)) {
		bool ends_pair = plain.len == 0 && previous >= 0xD800 && previous < 0xDC00;
		int64_t code = 0;
		bool is_code =
			str_has_prefix(rest, "u") && str_to_int(str_slice(rest, 1, 5), 16, &code);
		size_t length = is_code ? 5 : 1;

		buf_add(out, plain);
		if (!ends_pair && utf8_is_stray((uint32_t)code)) {
			utf8_add(out, (uint32_t)code);
		} else {
			buf_add_char(out, '\\');
			buf_add(out, str_slice(rest, 0, length));
		}
		rest = str_from(rest, length);
		previous = code;
	}
	buf_add(out, plain);
}

static struct value *decode_escapes(struct str quoted)
{
	struct json_tokener *tokener = json_tokener_new();
	struct json_object *decoded = NULL;
	struct value *string = NULL;
	struct buf text = { 0 };

	add_with_stray_bytes(&text, quoted);
	if (text.len < INT_MAX)
		decoded = json_tokener_parse_ex(tokener, text.ptr, (int)text.len);
	buf_free(&text);
	if (decoded)
		string = value_string((struct str){ json_object_get_string(decoded),
		                                    (size_t)json_object_get_string_len(decoded) });
	json_object_put(decoded);
	json_tokener_free(tokener);
	return string;
}

static struct value *read_string(struct reader *reader)
{
	struct str s = reader->rest;
	bool has_escapes = false;
	size_t end = 1;

	for (; end < s.len && s.ptr[end] != '"'; end++) {
		if ((unsigned char)s.ptr[end] < ' ')
			return refuse(reader, "a string holds a line break or a control character");
		if (s.ptr[end] == '\\') {
			has_escapes = true;
			end++;
		}
	}
	if (end >= s.len)
		return refuse(reader, "a string is never closed");

	struct value *string = has_escapes ? decode_escapes(str_slice(s, 0, end + 1))
	                                   : value_string(str_slice(s, 1, end));

	if (!string)
		return refuse(reader, "a string holds a bad escape");
	string->trusted = reader->trusted;
	reader->rest = str_from(s, end + 1);
	return string;
}

static bool take_digits(struct str *s)
{
	size_t before = s->len;

	*s = str_trim_left(*s, "0123456789");
	return s->len < before;
}

static struct value *read_number(struct reader *reader)
{
	struct str s = reader->rest;
	bool is_float = false;
	double number;

	str_take_prefix(&s, "-");

	bool valid = str_take_prefix(&s, "0") || take_digits(&s);

	if (valid && str_take_prefix(&s, "."))
		is_float = valid = take_digits(&s);
	if (valid && (str_take_prefix(&s, "e") || str_take_prefix(&s, "E"))) {
		if (!str_take_prefix(&s, "-"))
			str_take_prefix(&s, "+");
		is_float = valid = take_digits(&s);
	}
	if (!valid)
		return refuse(reader, "expected a value");

	struct str digits = str_slice(reader->rest, 0, reader->rest.len - s.len);
	struct value *value = is_float && str_to_double(digits, &number)
	                              ? value_float(number)
	                              : value_int_from_digits(digits, 10);

	if (!value)
		return refuse(reader, "a number has too many digits");
	reader->rest = s;
	return value;
}

static bool read_item(struct reader *reader, struct value *list, int depth)
{
	struct value *item = read_value(reader, depth + 1);

	if (item)
		list_push(list, item);
	return item != NULL;
}

static bool read_member(struct reader *reader, struct value *map, int depth)
{
	skip_space(reader);

	struct value *key = str_has_prefix(reader->rest, "\"")
	                            ? read_value(reader, depth)
	                            : refuse(reader, "expected a name in double quotes");
	struct value *value = !key                ? NULL
	                      : take(reader, ":") ? read_value(reader, depth + 1)
	                                          : refuse(reader, "expected ':'");

	if (!value) {
		value_release(key);
		return false;
	}
	map_set_warning_of_repeat(map, key, value);
	return true;
}

static struct value *read_container(struct reader *reader, struct value *container, int depth)
{
	bool is_map = container->type == V_MAP;
	const char *end = is_map ? "}" : "]";

	if (take(reader, end))
		return container;
	while ((is_map ? read_member : read_item)(reader, container, depth)) {
		if (take(reader, end))
			return container;
		if (!take(reader, ",")) {
			refuse(reader, is_map ? "expected ',' or '}'" : "expected ',' or ']'");
			break;
		}
	}
	value_release(container);
	return NULL;
}

static struct value *read_word(struct reader *reader)
{
	if (take(reader, "null"))
		return value_null();
	if (take(reader, "true"))
		return value_bool(true);
	if (take(reader, "false"))
		return value_bool(false);
	if (take(reader, "NaN"))
		return value_float(NAN);
	if (take(reader, "Infinity"))
		return value_float(INFINITY);
	if (take(reader, "-Infinity"))
		return value_float(-INFINITY);
	return read_number(reader);
}

static struct value *read_value(struct reader *reader, int depth)
{
	skip_space(reader);

	struct loc loc = reader->file ? here(reader) : NO_LOC;
	struct value *value;

	if (depth > VALUE_MAX_DEPTH) {
		refuse_nesting(reader->error, loc);
		return NULL;
	}
	if (!reader->trusted && ++reader->count > VALUE_MAX_COUNT) {
		refuse_count(reader->error, loc);
		return NULL;
	}
	if (str_has_prefix(reader->rest, "\""))
		value = read_string(reader);
	else if (take(reader, "{"))
		value = read_container(reader, value_map(), depth);
	else if (take(reader, "["))
		value = read_container(reader, value_list(), depth);
	else
		value = read_word(reader);
	if (value)
		value->loc = loc;
	return value;
}

struct value *json_parse(struct str text, const char *file, bool trusted, struct error *error)
{
	text = str_skip_bom(str_from(text, 0));

	struct reader reader = { text, text.ptr, 1, file ? loc_file(file) : NULL, trusted, error };
	struct value *value = read_value(&reader, 0);

	skip_space(&reader);
	if (value && reader.rest.len) {
		value_release(value);
		return refuse(&reader, "more text follows the value");
	}
	return value;
}
