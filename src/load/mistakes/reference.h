/* Templates that do no more than print a variable, so that validation can follow them. */
#ifndef PROV_LOAD_MISTAKES_REFERENCE_H
#define PROV_LOAD_MISTAKES_REFERENCE_H

#include "base/value.h"

/* "before{{ name.attribute }}after", where all but the name may be empty. */
struct reference {
	struct str before, name, attribute, after;
};

/* False for any other value. The only filter that it may have is `default`. */
bool reference_parse(const struct value *value, struct reference *reference);
/* The part of its variable's value that it prints, or NULL. */
const struct value *reference_member(const struct reference *reference, const struct value *value);

#endif
