/* How a task reaches its host, from variables, then keywords, then the config. */
#ifndef PROV_ENGINE_LOGIN_H
#define PROV_ENGINE_LOGIN_H

#include "engine/scope.h"
#include "target/target.h"

/*
 * Sets the target's name, login and become, in its arena. `task` gives the keywords, and `host`
 * the variables: it is the same scope, or the delegate's.
 */
bool login_resolve(struct scope *task, struct scope *host, struct target *target,
                   struct error *error);

#endif
