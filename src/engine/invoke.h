/* One call of a task's module, with all that the task's keywords and the host's variables say. */
#ifndef PROV_ENGINE_INVOKE_H
#define PROV_ENGINE_INVOKE_H

#include "engine/host_task.h"

struct invocation {
	struct target target; /* its arena is the item_run's */
	bool check, diff;
	int64_t timeout, async, poll;
};

/* Renders what the call needs, and fills the item_run's module, arguments and delegate. */
bool invoke_prepare(struct host_task *host_task, struct item_run *item_run,
                    struct invocation *invocation);
/* After invoke_prepare(), once for each attempt. Releases the run lock while the module runs, and
 * replaces the item_run's result. False if failed_when and until must not apply. */
bool invoke_module(struct host_task *host_task, struct item_run *item_run,
                   const struct invocation *invocation);
/* The first part of invoke_prepare(): finds the delegate and the module, and renders arguments. */
bool invoke_render(struct host_task *host_task, struct item_run *item_run);
/* Only the target's name and, if it can be told, its login; for a task that is not run. */
void invoke_find_target(struct host_task *host_task, struct item_run *item_run,
                        struct target *target);

#endif
