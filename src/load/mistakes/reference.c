#include "load/mistakes/reference.h"

bool reference_parse(const struct value *value, struct reference *reference)
{
	struct str text = value_str(value), expression, filters;
	size_t open = str_find(text, STR("{{")), close = str_find(text, STR("}}"));

	if (open == STR_NOT_FOUND || close == STR_NOT_FOUND || close < open)
		return false;
	reference->before = str_slice(text, 0, open);
	reference->after = str_from(text, close + 2);
	str_split(str_slice(text, open + 2, close), '|', &expression, &filters);
	str_split(str_trim(expression), '.', &reference->name, &reference->attribute);
	filters = str_trim(filters);
	if (str_contains(reference->before, "{") || str_contains(reference->after, "{") ||
	    str_contains(filters, "|"))
		return false;
	return !filters.len || str_has_prefix(filters, "default(") || str_has_prefix(filters, "d(");
}

const struct value *reference_member(const struct reference *reference, const struct value *value)
{
	return reference->attribute.len ? map_get_str(value, reference->attribute) : value;
}
