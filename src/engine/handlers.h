/* Which handlers a notification reaches, and which hosts wait for each. */
#ifndef PROV_ENGINE_HANDLERS_H
#define PROV_ENGINE_HANDLERS_H

#include "engine/state.h"

/* Takes a list of names. One that reaches no handler stops the run, unless the config allows it. */
void handlers_notify(struct play_run *play_run, struct host *host, const struct value *names);
/* In a plan, for a result that is not known. A name without a handler is left to the real run. */
void handlers_may_notify(struct host *host, const struct value *names);
bool handlers_await(const struct host *host);
/* Whether the host waits for this handler; it then no longer does. */
bool handlers_take(struct play_run *play_run, struct host *host, const struct handler *handler);
/* The name with this identity_of_handler() that reaches a handler, or NULL. */
const char *handlers_find_name(struct play_run *play_run, uint64_t identity);
bool handlers_name_notifies(struct play_run *play_run, struct str name, const struct task *task);
/* Whether a name reaches this handler, and the host waits for none of those that it reaches. */
bool handlers_is_last(struct play_run *play_run, const struct host *host, struct str name,
                      const struct handler *handler);

#endif
