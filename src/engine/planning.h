/*
 * What `prov plan` adds to check mode: a task runs on a simulated host, and what cannot be told
 * becomes "known after apply" instead of a failure. See docs/internals/plan.md.
 */
#ifndef PROV_ENGINE_PLANNING_H
#define PROV_ENGINE_PLANNING_H

#include "engine/invoke.h"

/* False in a guess, which must leave no trace. */
bool planning_is_on(const struct host_task *host_task);

/* planning_call.c. The first two run without the run lock, around the module. */

void planning_begin_call(const struct host_task *host_task, const struct item_run *item_run,
                         struct call *call);
void planning_end_call(struct item_run *item_run, struct call *call, bool ok);
/* Whether a keyword is written as this very boolean, and not as an expression. */
bool planning_is_always(const struct task *task, enum keyword keyword, bool wanted);
/* Whether a task with `check_mode: false` is really run: only if it is written as one that reads.
 */
bool planning_may_run(const struct task *task, const struct item_run *item_run);
/* Makes the result of a module that check mode did not run into what a real run would report. */
void planning_complete_result(const struct host_task *host_task, struct item_run *item_run);
/* Tells the simulation of a task whose changes no module has noted. */
void planning_note_unknown_change(struct host_task *host_task, struct item_run *item_run);

/* planning.c */

/* Why it cannot be told whether the host gets to this task; or NULL. */
const char *planning_doubt_of_host(const struct host_task *host_task);
/* Whether a `when` may come out otherwise in the real run, as it reads ansible_check_mode. */
bool planning_names_check_mode(const struct value *conditions);
/* Before an item is reported: turns a failure that the real run may not have into an unknown. */
void planning_finish(struct host_task *host_task, struct item_run *item_run);
/* Makes the result "known after apply". */
void planning_set_unknown(struct item_run *item_run, const char *reason);
/* A new reference to the result as later tasks may read it, also outside a plan. */
NEVER_NULL struct value *planning_readable_result(const struct host_task *host_task,
                                                  const struct item_run *item_run);

#endif
