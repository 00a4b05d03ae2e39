/* What a run writes to its journal about each task, for `prov history` and --resume. */
#ifndef PROV_ENGINE_RECORDING_H
#define PROV_ENGINE_RECORDING_H

#include "engine/host_task.h"
#include "record/entry.h"

/* Of the facts in an ENTRY_TASK. Stored data. */
enum facts_kind { FACTS_GATHERED = 0, FACTS_SET = 1, FACTS_SET_AND_CACHED = 2 };

/* False in check mode, and without a record. The others then do nothing. */
bool recording_is_on(const struct run *run);

/* It gives the play its number. */
void recording_begin_play(struct play_run *play_run);
void recording_end_play(struct play_run *play_run, struct host *host);
/* For the names that an earlier run left for the host's next flush. */
void recording_add_notify(struct play_run *play_run, struct host *host, const struct value *names);

/* Without the run lock: the current item of this host_task is about to act. */
void recording_before_effect(void *argument);
/*
 * The data of an ENTRY_TASK are the registered result, the identities of the names that it
 * notified, and for each set of facts its enum facts_kind, its delegate and the facts. Those of an
 * ENTRY_ITEM are a list of its result, and the names.
 */
void recording_add_task(struct host_task *host_task, const struct item_run *item_run);
void recording_add_item(struct host_task *host_task, const struct item_run *item_run, size_t index);
/* For an include whose file cannot be loaded. */
void recording_add_failure(struct task_run *task_run, struct host *host);
/* For each variable that is read, since its name may tell that it is a secret. */
void recording_notice_variable(const struct run *run, struct str name, const struct value *value);

#endif
