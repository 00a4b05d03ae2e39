/*
 * Handlers that are owed. A debt is recorded before a task that notifies acts on its host, and
 * stays until the handler has run. A later run notifies it again, at the flush that was to run it:
 * an earlier one could come before the task that repairs what made the handler fail.
 */
#ifndef PROV_ENGINE_OWED_H
#define PROV_ENGINE_OWED_H

#include "engine/host_task.h"

/* Gives the batch's hosts the debts of earlier runs, and says what they are. */
void owed_begin_batch(struct play_run *play_run);
/* Before the host's progress is reset. */
void owed_end_batch(struct play_run *play_run, struct host *host);
/* After a playbook's last play: says what none of them has taken. */
void owed_end_plays(struct run *run);

/* The task may change the host now, and prov may never learn of it. Whether that is a new debt. */
bool owed_expect(struct host_task *host_task);
/* After the task: keeps or drops what it was expected to notify. */
void owed_decide(struct host_task *host_task, const struct item_run *item_run);

/* At the start of a flush: notifies what earlier runs left for it. */
void owed_notify(struct play_run *play_run, struct host *host);
/* Before a handler: the result of the task that notified it in an earlier run is changed again. */
void owed_show_changes(struct host_task *host_task);
/* After a handler's turn on these hosts. */
void owed_clear(struct flow flow, const struct handler *handler, const struct vec *hosts);

#endif
