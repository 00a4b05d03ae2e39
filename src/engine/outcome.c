/* What a finished task means for its host: variables, counters, notifications, failure. */
#include "engine/outcome.h"

#include <assert.h>

#include "base/convert.h"
#include "base/runlock.h"
#include "engine/cached_facts.h"
#include "engine/handlers.h"
#include "engine/planning.h"
#include "engine/roles.h"

static struct value *as_list(const struct value *conditions)
{
	if (value_is(conditions, V_LIST))
		return value_as_data(conditions);

	struct value *list = value_list();

	if (conditions)
		list_push(list, value_as_data(conditions));
	return list;
}

static struct value *describe_task(const struct task_run *task_run)
{
	const struct task *task = task_run->task;
	const struct value *name = task->keywords[K_NAME];
	struct value *map = value_map();

	for (enum keyword keyword = 0; keyword < KEYWORD_COUNT; keyword++) {
		const struct value *written = task->keywords[keyword];

		if (keyword_rules[keyword].is_condition)
			map_set(map, keyword_rules[keyword].name, as_list(written));
		else if (written && keyword != K_VARS)
			map_set(map, keyword_rules[keyword].name, value_as_data(written));
	}
	map_set(map, "name", value_cstring(name ? task_run->name : ""));
	map_set(map, "action", value_as_data(task->action));
	map_set(map, "args", value_as_data(task->args));
	return map;
}

void outcome_fail_host(struct task_run *task_run, struct host *host, const struct value *result)
{
	struct run *run = task_run->flow.play_run->run;

	host->state->progress.is_failing = true;
	task_run->has_failure = true;
	if (!task_run->flow.rescuable) {
		host->state->counts.failed++;
		return;
	}

	struct value *task = describe_task(task_run);

	host->state->counts.rescued++;
	facts_register(run, host, STR("ansible_failed_task"), task);
	facts_register(run, host, STR("ansible_failed_result"), result);
	value_release(task);
}

static void store_on(struct host_task *host_task, struct host *host,
                     const struct item_run *item_run, bool succeeded)
{
	const struct value *name = host_task->task_run->task->keywords[K_REGISTER];
	struct run *run = host_task->scope->run;

	VEC_EACH (const struct new_facts, new_facts, host_task->all_new_facts) {
		struct host *owner = new_facts->host ? new_facts->host : host;

		if (!succeeded || (new_facts->host && host != host_task->host))
			continue;
		facts_store(run, owner, new_facts);
		if (!new_facts->is_replayed &&
		    host_task->task_run->task->module ==
		            host_task->task_run->task->play->facts->module)
			cached_facts_mark_gathered(run, owner);
	}
	if (name)
		facts_register(
			run, host, name->string,
			value_in(&host_task->arena, planning_readable_result(host_task, item_run)));
}

static void store(struct host_task *host_task, const struct item_run *item_run, bool succeeded)
{
	store_on(host_task, host_task->host, item_run, succeeded);
	if (!host_task->task_run->shares_result)
		return;
	VEC_EACH (struct host, host, &host_task->task_run->flow.play_run->batch) {
		if (host != host_task->host && !host->state->is_unreachable)
			store_on(host_task, host, item_run, succeeded);
	}
}

static void count(struct host_task *host_task, const struct item_run *item_run,
                  enum outcome outcome)
{
	struct host_state *state = host_task->host->state;
	struct task_run *task_run = host_task->task_run;

	if (outcome == OUTCOME_SKIPPED) {
		state->counts.skipped++;
	} else if (outcome <= OUTCOME_CHANGED || item_run->is_ignored) {
		/* An include counts once for each file, when that is loaded. */
		state->counts.ok += outcome >= OUTCOME_FAILED || !task_is_include(task_run->task);
		state->counts.changed += value_truthy(map_get(item_run->result, "changed"));
		state->counts.ignored += outcome >= OUTCOME_FAILED;
	} else if (outcome == OUTCOME_FAILED) {
		outcome_fail_host(task_run, host_task->host, item_run_registered(item_run));
	} else {
		state->counts.unreachable++;
		state->is_unreachable = state->progress.has_ended = task_run->has_failure = true;
		play_run_clear_host_lists(task_run->flow.play_run);
	}
}

void outcome_apply(struct host_task *host_task, const struct item_run *item_run)
{
	const struct task *task = host_task->task_run->task;
	enum outcome outcome = item_run_outcome(item_run);

	assert(runlock_is_held());
	/* Only in a plan does a skipped task leave variables, whose values are unknown. */
	store(host_task, item_run,
	      outcome <= OUTCOME_CHANGED ||
	              (outcome == OUTCOME_SKIPPED && planning_is_on(host_task)));
	count(host_task, item_run, outcome);
	if (outcome == OUTCOME_CHANGED)
		handlers_notify(host_task->task_run->flow.play_run, host_task->host,
		                host_task->notify);
	if (outcome != OUTCOME_SKIPPED && task->role && !task->is_handler)
		role_mark(host_task->host, task->role, ROLE_BEGUN);
	if (outcome <= OUTCOME_CHANGED && task->module == task->play->facts->module)
		host_task->host->state->has_gathered = true;
}
