/* One task on a set of hosts: its header, how many run at once, and what a failure does to the
 * rest. */
#include "engine/flow.h"

#include "base/runlock.h"
#include "base/warning.h"
#include "engine/cached_facts.h"
#include "engine/resume.h"
#include "engine/selection.h"
#include "engine/slice_guard.h"

#include <assert.h>
#include <stdlib.h>

struct plan {
	bool is_once, is_fatal;
	int64_t throttle;
};

/* As in Ansible, the first host's variables decide. Not inlined: includes nest deeply. */
__attribute__((noinline)) static void prepare(struct task_run *task_run, struct arena *arena,
                                              struct plan *plan)
{
	const struct task *task = task_run->task;
	struct play_run *play_run = task_run->flow.play_run;
	struct error error;
	struct scope *scope =
		scope_in(arena, play_run->run, play_run, task, task_run->hosts->items[0], &error);
	bool check = play_run->run->options.check;

	task_run->name = scope_title(
		scope, arena, task->keywords[K_NAME] ? task->keywords[K_NAME] : task->action);
	plan->is_fatal = play_run->run->config->any_errors_fatal;
	if (scope && (!scope_flag(scope, K_RUN_ONCE, &task_run->shares_result, &error) ||
	              !scope_flag(scope, K_ANY_ERRORS_FATAL, &plan->is_fatal, &error) ||
	              !scope_integer(scope, K_THROTTLE, &plan->throttle, &error)))
		run_stop(play_run->run, &error);
	if (scope) {
		scope_flag(scope, K_CHECK_MODE, &check, &error);
		slice_guard_task(scope);
	}
	plan->is_once =
		task_run->shares_result || (task->module && task->module->flags & MODULE_ONCE);
	if (play_run->is_free && (plan->is_once || plan->is_fatal)) {
		warn_at(task->loc, "under the free strategy, %s",
		        plan->is_once ? "this task runs for every host"
		                      : "any_errors_fatal has no effect");
		plan->is_once = plan->is_fatal = task_run->shares_result = false;
	}
	task_run->shown = (struct report_task){
		.name = task->role ? arena_printf(arena, "%s : %s", task->role->full_name,
		                                  task_run->name)
		                   : task_run->name,
		.module = value_c(task->action),
		.loc = task->loc,
		.is_handler = task->is_handler,
		.check_mode = check,
		.serial = ++play_run->run->task_serial,
	};
}

/* Under the free strategy each host comes to the task by itself, so they count each other. */
static void run_throttled(struct task_run *task_run, size_t limit)
{
	struct play_run *play_run = task_run->flow.play_run;
	const struct loc *loc = &task_run->task->loc;
	struct str key = { (const char *)loc, sizeof(*loc) };
	size_t *inside = table_get(&play_run->throttled, key);

	if (!inside)
		table_put(&play_run->throttled, key, inside = ARENA_NEW(play_run->arena, size_t));
	while (*inside >= limit)
		runlock_wait(&play_run->run->workers.has_room);
	++*inside;
	host_task_execute(task_run, 0);
	--*inside;
	pthread_cond_broadcast(&play_run->run->workers.has_room);
}

static void run_on_hosts(struct task_run *task_run, const struct plan *plan)
{
	struct run *run = task_run->flow.play_run->run;
	int64_t width =
		plan->throttle > 0 && plan->throttle < run->forks ? plan->throttle : run->forks;

	if (task_run->flow.play_run->is_free && plan->throttle > 0)
		run_throttled(task_run, (size_t)plan->throttle);
	else if (plan->is_once)
		host_task_execute(task_run, resume_choose_host(task_run));
	else
		workers_run(&run->workers, task_run->hosts->len, (size_t)width, host_task_execute,
		            task_run);
}

static bool is_past_max_failures(const struct task_run *task_run)
{
	const struct play_run *play_run = task_run->flow.play_run;
	size_t failed = 0;

	if (play_run->max_fail_percentage < 0 || play_run->is_free || task_run->flow.rescuable)
		return false;
	/* Those that failed in an earlier play have ended, and count only towards the whole. */
	VEC_EACH (const struct host, host, &play_run->batch) {
		const struct host_state *state = host->state;

		failed += !state->progress.has_ended &&
		          (state->has_failed || state->progress.is_failing);
	}
	return (double)failed * 100 > play_run->max_fail_percentage * (double)play_run->batch.len;
}

static void spread_failure(struct task_run *task_run, const struct plan *plan)
{
	struct play_run *play_run = task_run->flow.play_run;
	bool is_past_limit = is_past_max_failures(task_run);

	if (!is_past_limit && !plan->is_fatal && !plan->is_once)
		return;
	/* Hosts that took another include know nothing of a failure that is rescued here. */
	VEC_EACH (struct host, host,
	          task_run->flow.rescuable ? task_run->flow.rescuable : &play_run->batch) {
		struct host_progress *progress = &host->state->progress;

		if (progress->has_ended || progress->is_failing)
			continue;
		progress->is_failing = true;
		progress->misses_rescue = task_run->shares_result && task_run->flow.rescuable;
	}
	if (is_past_limit)
		play_run->failed_too_many = true;
}

static void run_selected(struct task_run *task_run, const struct plan *plan)
{
	if (!resume_all_are_behind(task_run->hosts))
		report_task(&task_run->shown);
	if (task_run->task->kind == TASK_META) {
		meta_run(task_run);
	} else {
		if (task_is_include(task_run->task))
			task_run->inclusions =
				xcalloc(task_run->hosts->len, sizeof(*task_run->inclusions));
		run_on_hosts(task_run, plan);
	}
	if (task_run->has_failure)
		spread_failure(task_run, plan);
	if (!task_run->inclusions)
		return;
	task_run->has_failure = false;
	include_run(task_run);
	if (task_run->has_failure)
		spread_failure(task_run, plan);
	free(task_run->inclusions);
}

void task_run_execute(struct flow flow, const struct task *task, const struct vec *hosts)
{
	struct run *run = flow.play_run->run;
	struct task_run task_run = { flow, task, hosts };
	struct arena arena = { 0 };
	struct plan plan = { 0 };

	assert(hosts->len > 0 && task->kind != TASK_BLOCK && task->kind != TASK_ROLE);
	if (!selection_by_tags(run, task))
		return;
	prepare(&task_run, &arena, &plan);
	if (!flow_is_over(flow) && (task == task->play->facts ||
	                            selection_by_name(run, task_run.name, task_run.shown.name)))
		run_selected(&task_run, &plan);
	cached_facts_save(run);
	arena_free(&arena);
}
