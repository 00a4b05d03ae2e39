#include "base/names.h"

#include "base/convert.h"

#include <ctype.h>

bool variable_name_check(const struct value *name, struct error *error)
{
	struct str text = value_str(name);
	bool valid = text.len > 0 && !isdigit((unsigned char)text.ptr[0]) &&
	             !str_in_words(text, "true,false,none,True,False,None,not");

	for (size_t i = 0; valid && i < text.len; i++)
		valid = text.ptr[i] == '_' || isalnum((unsigned char)text.ptr[i]);
	if (valid)
		return true;

	struct buf shown = { 0 };

	value_add_repr(&shown, name);
	error_format(error, ERROR_SYNTAX, name->loc, "invalid variable name %s", buf_c(&shown));
	buf_free(&shown);
	return error_hint(error,
	                  "a name has ASCII letters, digits and _, and starts with no digit");
}
