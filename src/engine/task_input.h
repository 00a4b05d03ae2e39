/*
 * What a task is given on a host: its rendered arguments, and the text that its template gives.
 * --resume compares a digest of that with the recorded one. A digest of 0 says nothing.
 */
#ifndef PROV_ENGINE_TASK_INPUT_H
#define PROV_ENGINE_TASK_INPUT_H

#include "engine/host_task.h"
#include "record/entry.h"

/* Of the item that has just run, or of a task without a loop. */
uint64_t task_input_used(const struct host_task *host_task, const struct item_run *item_run);
/* Continues that of a whole loop with an item's. */
uint64_t task_input_extended(uint64_t loop, uint64_t item);

/* Whether the task would now be given something else. For an ENTRY_ITEM, the current item. */
bool task_input_differs(struct host_task *host_task, const struct entry *recorded);

#endif
