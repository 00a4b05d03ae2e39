/* Python's requirements, such as `requests[socks]>=2,<3`, as far as the pip module reads them. */
#ifndef PROV_MODULES_PACKAGES_PIP_REQUIREMENT_H
#define PROV_MODULES_PACKAGES_PIP_REQUIREMENT_H

#include "base/value.h"

/* A list in the arena. Rejoins what was split at commas within one requirement. */
NEVER_NULL struct value *requirements_from(struct arena *arena, const struct value *pieces);
/* Whether it is a path or a URL, of which only pip can tell what it holds. */
bool requirement_is_location(struct str requirement);
bool requirement_has_version(struct str requirement);
/* `frozen` has NAME==VERSION lines. With `any_version`, only the name counts. */
bool requirement_is_met(struct str requirement, struct str frozen, bool any_version);

#endif
