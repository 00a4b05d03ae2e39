/* The variables that prov itself provides: hostvars, groups, inventory_hostname and the like. */
#ifndef PROV_ENGINE_MAGIC_H
#define PROV_ENGINE_MAGIC_H

#include "engine/scope.h"

/* The version of ansible-core whose behaviour prov follows. */
#define ANSIBLE_MAJOR 2
#define ANSIBLE_MINOR 20
#define ANSIBLE_REVISION 3

/* A new map for run->constants. */
NEVER_NULL struct value *magic_constants(const struct run *run);

/*
 * New references, or NULL. The first beats users' variables, or only the inventory's and the roles'
 * defaults if it sets *is_weak. The second gives way to all of them.
 */
struct value *magic_get(struct scope *scope, struct str name, bool *is_weak);
struct value *magic_fallback(struct scope *scope, struct str name);
/* Sets in the map each name for which magic_get() has a value that can be written out. */
void magic_add_names(struct scope *scope, struct value *map);

#endif
