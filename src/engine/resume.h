/*
 * --resume. The plays are walked from their start, and while a host's journal lasts, each task
 * takes its outcome from there, unseen and uncounted. So blocks, includes, batches and
 * notifications come out as they did, and the host goes on where its journal ends.
 *
 * Without --resume, no host is behind and all of these do nothing.
 */
#ifndef PROV_ENGINE_RESUME_H
#define PROV_ENGINE_RESUME_H

#include "engine/host_task.h"

enum replay {
	REPLAY_NONE,     /* the task is to run */
	REPLAY_RESULT,   /* the item_run and the host_task hold what it gave */
	REPLAY_EVALUATE, /* it has run before, and is to be evaluated again */
	REPLAY_NOTHING,  /* it is to be left out, or the run has been stopped */
};

/* Each of these two stops the run if the play has changed. */
void resume_begin_batch(struct play_run *play_run);
void resume_end_batch(struct play_run *play_run, struct host *host);

/* Whether the host has yet to reach the place where it stopped. */
bool resume_is_behind(const struct host *host);
bool resume_all_are_behind(const struct vec *hosts);
/* For a host that is behind: whether it began the play by gathering facts. */
bool resume_has_gathered(const struct host *host);
/* The index of the host for a task that runs once: the one that ran it before, if any did. */
size_t resume_choose_host(struct task_run *task_run);

enum replay resume_task(struct host_task *host_task, struct item_run *item_run);
/* Fills the item_run, if the host finished the current item before. */
bool resume_item(struct host_task *host_task, struct item_run *item_run, struct item_run *total,
                 size_t index);
/* After a loop that has run: forgets the recorded items that it no longer has. */
void resume_end_loop(struct host_task *host_task);
/* A new list of the owed names that were notified at the host's next flush before, or NULL. */
struct value *resume_owed(struct play_run *play_run, struct host *host);

#endif
