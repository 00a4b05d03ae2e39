#include "load/inventory/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define MAX_RANGES_IN_NAME 16

static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/* With the text that comes before it. */
struct range {
	struct str prefix;
	int64_t first, step, count;
	int width;
	bool of_letters;
};

static bool parse_digits(struct str text, int64_t *number)
{
	return text.len > 0 && isdigit((unsigned char)text.ptr[0]) && str_to_int(text, 10, number);
}

/* Appends `text` with each bracketed range replaced by one digit. */
static void add_without_ranges(struct buf *out, struct str text)
{
	struct str before;
	struct str inside;
	struct str after;

	while (str_split(text, '[', &before, &after) && str_split(after, ']', &inside, &after) &&
	       str_contains(inside, ":")) {
		buf_add(out, before);
		buf_add_char(out, '0');
		text = after;
	}
	buf_add(out, text);
}

static bool is_host_name(struct str name)
{
	char previous = '.';

	for (size_t i = 0; i < name.len; i++) {
		unsigned char c = (unsigned char)name.ptr[i];

		if (c == '.' ? strchr(".-_", previous) != NULL
		             : !(isalnum(c) || c >= 0x80 || c == '_' ||
		                 (c == '-' && previous != '.')))
			return false;
		previous = (char)c;
	}
	return !strchr(".-_", previous);
}

static bool is_host(struct str text, bool allow_ranges, bool allow_ipv6)
{
	struct in6_addr ipv6;
	struct buf plain = { 0 };
	bool valid;

	if (allow_ranges)
		add_without_ranges(&plain, text);
	else
		buf_add(&plain, text);
	valid = is_host_name(buf_str(&plain)) ||
	        (allow_ipv6 && inet_pton(AF_INET6, buf_c(&plain), &ipv6) == 1);
	buf_free(&plain);
	return valid;
}

bool address_parse(struct str text, bool allow_ranges, struct address *address)
{
	struct str host, port;

	if (str_split_last(text, ':', &host, &port) && parse_digits(port, &address->port)) {
		address->host = str_slice(host, 1, host.len - 1);
		if (str_has_prefix(host, "[") && str_has_suffix(host, "]") &&
		    is_host(address->host, allow_ranges, true))
			return true;
		address->host = host;
		if (is_host(host, allow_ranges, false))
			return true;
	}
	*address = (struct address){ text };
	return is_host(text, allow_ranges, true);
}

static bool parse_letter(struct str text, int64_t *index)
{
	const char *found =
		text.len == 1 ? memchr(letters, text.ptr[0], sizeof(letters) - 1) : NULL;

	if (found)
		*index = found - letters;
	return found != NULL;
}

/* Returns what is wrong with it, or NULL. */
static const char *parse_range(struct str text, struct range *range)
{
	struct str first;
	struct str last;
	struct str step;
	int64_t end = 0;

	range->step = 1;
	if (!str_split(text, ':', &first, &last))
		return "write it as [FIRST:LAST] or [FIRST:LAST:STEP]";
	if (str_split(last, ':', &last, &step) &&
	    (!parse_digits(step, &range->step) || range->step == 0))
		return "its step must be a whole number above 0";
	if (first.len == 0)
		first = STR("0");
	range->of_letters = parse_letter(first, &range->first) && parse_letter(last, &end);
	if (!range->of_letters && !(parse_digits(first, &range->first) && parse_digits(last, &end)))
		return "its ends must be two numbers or two letters";
	if (first.len > 1 && first.ptr[0] == '0') {
		if (first.len != last.len)
			return "with a leading zero, both ends must have the same length";
		range->width = (int)first.len;
	}
	if (range->first > end)
		return range->of_letters ? "it ends before it begins" : NULL;
	range->count = (end - range->first) / range->step;
	if (range->count <= MAX_RANGE_HOSTS)
		range->count++;
	return NULL;
}

static void add_names(struct value *names, struct buf *name, const struct range *ranges,
                      size_t count, struct str suffix)
{
	size_t start = name->len;

	if (count == 0) {
		buf_add(name, suffix);
		list_push(names, value_string(buf_str(name)));
		return;
	}
	for (int64_t i = 0; i < ranges->count; i++) {
		int64_t number = ranges->first + i * ranges->step;

		buf_add(name, ranges->prefix);
		if (ranges->of_letters)
			buf_add_char(name, letters[number]);
		else
			buf_printf(name, "%0*" PRId64, ranges->width, number);
		add_names(names, name, ranges + 1, count - 1, suffix);
		buf_truncate(name, start);
	}
}

static struct value *refuse(struct str pattern, const char *problem, struct error *error)
{
	error_format(error, ERROR_SYNTAX, NO_LOC, "bad range in the host '%.*s': %s",
	             STR_FMT(pattern), problem);
	return NULL;
}

#define TEXT_OF_NUMBER(number) #number
#define TEXT_OF(macro) TEXT_OF_NUMBER(macro)

struct value *address_expand(struct str pattern, struct error *error)
{
	struct range ranges[MAX_RANGES_IN_NAME] = { 0 };
	struct str rest = pattern;
	struct buf name = { 0 };
	struct value *names;
	int64_t total = 1;
	size_t count = 0;

	for (; str_contains(rest, "["); count++) {
		struct range *range = &ranges[count];
		const char *problem;
		struct str inside;

		if (count == MAX_RANGES_IN_NAME)
			return refuse(pattern,
			              "the limit is " TEXT_OF(MAX_RANGES_IN_NAME) " ranges", error);
		str_split(rest, '[', &range->prefix, &rest);
		if (!str_split(rest, ']', &inside, &rest))
			return refuse(pattern, "its [ is never closed", error);
		problem = parse_range(inside, range);
		if (problem)
			return refuse(pattern, problem, error);
		if (range->count > MAX_RANGE_HOSTS || total * range->count > MAX_RANGE_HOSTS)
			return refuse(pattern, "the limit is " TEXT_OF(MAX_RANGE_HOSTS) " hosts",
			              error);
		total *= range->count;
	}
	names = value_list();
	add_names(names, &name, ranges, count, rest);
	buf_free(&name);
	return names;
}
