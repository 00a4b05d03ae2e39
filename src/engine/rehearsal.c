#include "engine/rehearsal.h"

#include "base/clock.h"
#include "base/runlock.h"

bool rehearsal_is_worthwhile(const struct task *task)
{
	static const enum keyword obstacles[] = { K_DELEGATE_TO, K_ASYNC, K_UNTIL, K_RETRIES,
		                                  K_TIMEOUT };

	for (size_t i = 0; i < COUNT_OF(obstacles); i++) {
		if (task_keyword(task, obstacles[i]))
			return false;
	}
	return task->module && task->module->flags & MODULE_INSPECTS_FIRST &&
	       !map_get(task->keywords[K_LOOP_CONTROL], "pause");
}

static bool rehearse(struct job *job, struct trial *trial, struct invocation *invocation, bool *ran)
{
	const struct value *failed;

	if (!scope_when(job->scope, &failed, &trial->error))
		return false;
	if (failed)
		return true;
	if (!invoke_prepare(job, trial, invocation))
		return false;
	invocation->target.is_rehearsal = *ran = true;
	invoke_module(job, trial, invocation);
	return trial->error.kind != ERROR_UNREACHABLE;
}

bool rehearsal_add(struct rehearsal *rehearsal, struct job *job)
{
	struct trial other, *trial = rehearsal->count ? &other : &rehearsal->trial;
	struct invocation unused;
	bool ran = false;

	trial_init(trial);
	job->scope->context.forbids_lookups = true;

	bool ok = rehearse(job, trial, rehearsal->count ? &unused : &rehearsal->invocation, &ran);

	job->scope->context.forbids_lookups = false;
	if (trial == &other || !ran)
		arena_free(&trial->arena);
	rehearsal->count += ran;
	return ok;
}

unsigned rehearsal_finish(struct rehearsal *rehearsal, struct job *job)
{
	struct target target = rehearsal->invocation.target;

	target.is_rehearsal = false;
	target.lookahead = NULL;
	if (job->lookahead.files.len > 1) {
		target.deadline = NO_DEADLINE;
		runlock_release();
		lookahead_fetch(&job->lookahead, &target);
		target_finish(&target);
		runlock_acquire();
	} else {
		lookahead_free(&job->lookahead);
	}
	arena_free(&rehearsal->trial.arena);
	return target.round_trips;
}
