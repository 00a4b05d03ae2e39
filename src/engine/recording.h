/* What a run writes to its journal about each task, for `prov history` and --resume. */
#ifndef PROV_ENGINE_RECORDING_H
#define PROV_ENGINE_RECORDING_H

#include "engine/host_task.h"
#include "record/entry.h"

/* False in check mode, and without a record. */
bool recording_is_on(const struct run *run);
/* Its name with its address and port, as they were when it first played. Never 0. */
uint64_t recording_host(struct run *run, struct host *host);

/* Without the run lock: the item that is under way is about to act. The argument is its host_task.
 */
void recording_before_effect(void *argument);
void recording_add_task(struct host_task *host_task, const struct item_run *item_run);

#endif
