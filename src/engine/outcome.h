#ifndef PROV_ENGINE_OUTCOME_H
#define PROV_ENGINE_OUTCOME_H

#include "engine/host_task.h"

/* Stores the result, counts it, and moves the host on or out. */
void outcome_apply(struct host_task *host_task, const struct item_run *item_run);
/* The part of that for a failure that is not ignored. */
void outcome_fail_host(struct task_run *task_run, struct host *host, const struct value *result);

#endif
