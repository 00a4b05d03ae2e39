/* What a variable may be called. */
#ifndef PROV_BASE_NAMES_H
#define PROV_BASE_NAMES_H

#include "base/value.h"

/* False, with an ERROR_SYNTAX at its place, unless `name` is one that a template could spell. */
bool variable_name_check(const struct value *name, struct error *error);

#endif
