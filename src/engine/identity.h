/* The digests by which the run record knows a host, a play and a task again. Stored data. */
#ifndef PROV_ENGINE_IDENTITY_H
#define PROV_ENGINE_IDENTITY_H

#include "engine/host_task.h"

/* Its name with its address and port, as they were when it first played. Never 0. */
uint64_t identity_of_host(struct run *run, struct host *host);
/* Its name and its pattern, as they are written. */
uint64_t identity_of_play(const struct play *play);
NEVER_NULL const struct task_identity *identity_of_task(struct task_run *task_run);
/* A name that notifies handlers. It cannot be stored itself, as a secret may be a word of it. */
uint64_t identity_of_handler(struct str name);
/* An item of the task's loop; `by_index` where its value must not be recorded. */
uint64_t identity_of_item(const struct value *item, size_t index, bool by_index);

#endif
