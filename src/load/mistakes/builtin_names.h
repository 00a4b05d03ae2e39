/* The variables that a run has without the project setting them. */
#ifndef PROV_LOAD_MISTAKES_BUILTIN_NAMES_H
#define PROV_LOAD_MISTAKES_BUILTIN_NAMES_H

#include "base/str.h"

/* Comma-separated. The facts are those that most hosts have, without `ansible_`. */
extern const char builtin_variables[], builtin_facts[];

/* All that start with ansible_ count, as a host's interfaces and plugins' settings do. */
bool builtin_may_be(struct str name);

#endif
