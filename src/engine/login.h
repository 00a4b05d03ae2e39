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
/* The login of the scope's host as far as it is known, without rendering its secrets; or NULL. */
const struct login *login_preview(struct scope *scope, struct arena *arena);

#endif
