#include "modules/packages/pip_requirement.h"

#include <ctype.h>
#include <string.h>

#define OPERATORS "<>=!~"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

static bool starts_with_operator(struct str text)
{
	return str_trim_left(text, OPERATORS).len < text.len && !str_has_prefix(text, "~/");
}

struct value *requirements_from(struct arena *arena, const struct value *pieces)
{
	struct value *list = value_in(arena, value_list());
	struct buf *current = arena_buf(arena);

	LIST_EACH (piece, pieces) {
		struct str next = value_str(list_at(pieces, piece_index + 1));

		buf_add(current, value_str(piece));

		const char *bracket = strrchr(buf_c(current), '[');

		if (next.len > 0 &&
		    (starts_with_operator(next) || (bracket && !strchr(bracket, ']')))) {
			buf_add_char(current, ',');
		} else {
			list_push(list, value_string(buf_str(current)));
			buf_truncate(current, 0);
		}
	}
	return list;
}

bool requirement_is_location(struct str requirement)
{
	return str_contains(requirement, "/") || str_has_prefix(requirement, ".") ||
	       str_has_suffix(requirement, ".whl") || str_has_suffix(requirement, ".tar.gz");
}

/* Takes the name and its extras, and leaves the conditions on the version. */
static struct str take_name(struct str *text)
{
	struct str name = *text, dropped;

	*text = str_trim_left(name, NAME_CHARACTERS);
	name.len -= text->len;
	str_split(*text, ';', text, &dropped);
	if (str_contains(*text, "]"))
		str_split(*text, ']', &dropped, text);
	*text = str_trim(*text);
	return name;
}

bool requirement_has_version(struct str requirement)
{
	take_name(&requirement);
	return starts_with_operator(requirement);
}

static int name_character(char c)
{
	return c == '_' || c == '.' ? '-' : tolower((unsigned char)c);
}

static bool same_name(struct str a, struct str b)
{
	for (size_t i = 0; i < a.len && a.len == b.len; i++)
		if (name_character(a.ptr[i]) != name_character(b.ptr[i]))
			return false;
	return a.len == b.len;
}

/* Takes the next number of a release; 0 once there is none. */
static int64_t take_number(struct str *version)
{
	struct str digits = *version;
	int64_t number;

	*version = str_trim_left(digits, "0123456789");
	digits.len -= version->len;
	if (digits.len > 0)
		str_take_prefix(version, ".");
	return str_to_int(digits, 10, &number) ? number : 0;
}

static bool has_number(struct str version)
{
	return version.len > 0 && isdigit((unsigned char)version.ptr[0]);
}

/* After the numbers: 1.0rc1 comes before 1.0, and 1.0.post1 after it. */
static int suffix_rank(struct str suffix)
{
	if (suffix.len == 0 || suffix.ptr[0] == '+')
		return 0;
	return str_has_prefix(suffix, "post") ? 1 : -1;
}

/* With `as_prefix`, only as far as `b` goes. */
static int compare(struct str a, struct str b, bool as_prefix)
{
	while (has_number(b) || (has_number(a) && !as_prefix)) {
		int64_t left = take_number(&a), right = take_number(&b);

		if (left != right)
			return left < right ? -1 : 1;
	}
	if (as_prefix)
		return 0;
	if (suffix_rank(a) != suffix_rank(b) || suffix_rank(a) == 0)
		return suffix_rank(a) - suffix_rank(b);
	return str_compare(a, b);
}

static bool meets(struct str version, struct str condition)
{
	struct str wanted = str_trim_left(condition, OPERATORS);
	struct str sign = str_slice(condition, 0, condition.len - wanted.len);
	int order = compare(version, str_trim(wanted), str_has_suffix(wanted, "*"));

	if (str_is(sign, "~="))
		return order >= 0 &&
		       compare(version, str_trim_right(str_trim(wanted), "0123456789"), true) == 0;
	if (str_is(sign, "!="))
		return order != 0;
	if (order == 0)
		return str_contains(sign, "=");
	return str_contains(sign, order < 0 ? "<" : ">");
}

bool requirement_is_met(struct str requirement, struct str frozen, bool any_version)
{
	struct str name = take_name(&requirement), line, condition;

	while (str_next_line(&frozen, &line)) {
		if (!same_name(take_name(&line), name) || !str_take_prefix(&line, "=="))
			continue;
		while (!any_version && str_next_field(&requirement, ',', &condition))
			if (!meets(line, str_trim(condition)))
				return false;
		return true;
	}
	return false;
}
