/*
 * Values that `prov plan` cannot know, such as the output of a command that it did not run.
 * Whatever reads one fails with ERROR_UNKNOWN, and the reason as its message.
 */
#ifndef PROV_BASE_UNKNOWN_H
#define PROV_BASE_UNKNOWN_H

#include "base/value.h"

NEVER_NULL struct value *value_unknown(const char *reason);
/* A mapping of which only the keys of `known` can be read. One whose value is omit is absent. */
NEVER_NULL struct value *value_partly_known(const struct value *known, const char *reason);
/* False, with the error, for what value_unknown() made. */
bool value_require_known(const struct value *value, struct error *error);

#endif
