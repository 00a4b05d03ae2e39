/* One call of a task's module, with all that the task's keywords and the host's variables say. */
#ifndef PROV_ENGINE_INVOKE_H
#define PROV_ENGINE_INVOKE_H

#include "engine/job.h"

struct invocation {
	struct target target; /* its arena is the trial's */
	bool check, diff;
	int64_t timeout, async, poll;
};

/* Renders what the call needs, and fills the trial's module, arguments and delegate. */
bool invoke_prepare(struct job *job, struct trial *trial, struct invocation *invocation);
/* Replaces the trial's result. False if the task's own conditions get no say in it. */
bool invoke_module(struct job *job, struct trial *trial, const struct invocation *invocation);

#endif
