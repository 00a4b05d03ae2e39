/* The variables that a run has without the project setting them. */
#ifndef PROV_LOAD_MISTAKES_BUILTIN_NAMES_H
#define PROV_LOAD_MISTAKES_BUILTIN_NAMES_H

#include "base/str.h"

/* For the facts that most hosts have, named without `ansible_`. */
bool builtin_is_fact(struct str name);
/* Whether whatever is one slip away from this name must be meant as it. */
bool builtin_is_distinctive(struct str name);
/* All that start with ansible_ count, as a host's interfaces and plugins' settings do. */
bool builtin_may_be(struct str name);

#endif
