/* Python literals: values in an INI inventory, and lists that a template spells out. */
#ifndef PROV_BASE_LITERAL_H
#define PROV_BASE_LITERAL_H

#include "base/value.h"

/* A new value: the literal that `text` is, or else the text itself. Strings are trusted. */
NEVER_NULL struct value *literal_or_text(struct str text, struct loc loc);
/* A new value whose strings are not trusted, or NULL if `text` is no literal. */
struct value *literal_parse(struct str text);

#endif
