#include "engine/state.h"

#include <assert.h>

#include "base/clock.h"
#include "base/runlock.h"
#include "target/ahead.h"

struct host_state *host_state(struct run *run, struct host *host)
{
	assert(runlock_is_held());
	if (!host->state) {
		host->state = ARENA_NEW(&run->arena, struct host_state);
		host->state->counts.host = host->name;
		vec_push(&run->hosts, host);
	}
	return host->state;
}

void host_progress_reset(struct host_progress *progress)
{
	value_release(progress->notified);
	value_release(progress->maybe_notified);
	table_free(&progress->pending, NULL);
	table_free(&progress->doubted, NULL);
	table_free(&progress->roles, NULL);
	vec_free(&progress->debts);
	answers_free(progress->answers);
	table_free(&progress->idle, NULL);
	*progress = (struct host_progress){ 0 };
}

bool host_is_active(const struct host *host)
{
	const struct host_progress *progress = &host->state->progress;

	return !progress->is_failing && !progress->has_ended && !progress->leaving_role;
}

void play_run_clear_host_lists(struct play_run *play_run)
{
	value_release(play_run->live_names);
	value_release(play_run->batch_names);
	play_run->live_names = play_run->batch_names = NULL;
}

void run_stop(struct run *run, const struct error *reason)
{
	assert(runlock_is_held());
	if (!run->is_stopped)
		run->stop_reason = *reason;
	run->is_stopped = true;
}

bool run_is_stopped(struct run *run)
{
	if (!run->is_stopped && cancel_requested()) {
		error_format(&run->stop_reason, ERROR_CANCELLED, NO_LOC, "the run was interrupted");
		run->is_stopped = true;
	}
	return run->is_stopped;
}
