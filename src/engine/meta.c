/* The `meta` tasks. As in Ansible, the recap does not count them. */
#include "engine/flow.h"

#include "base/clock.h"
#include "base/effects.h"
#include "base/runlock.h"
#include "engine/arguments.h"
#include "engine/cached_facts.h"
#include "engine/login.h"
#include "engine/planning.h"
#include "engine/resume.h"
#include "module_utils/params.h"
#include "modules/control/flow.h"

#include <stdlib.h>

struct meta {
	struct task_run *task_run;
	struct run *run;
	struct arena arena;
	enum meta_action action;
	struct vec *chosen; /* the hosts whose `when` is true */
	struct error error;
};

static bool reset_connection(struct meta *meta, struct scope *scope)
{
	struct target target = { .arena = &meta->arena, .deadline = NO_DEADLINE };

	if (!login_resolve(scope, scope, &target, &meta->error))
		return false;
	runlock_release();
	target_reset(&target);
	target_finish(&target);
	runlock_acquire();
	return true;
}

/* Without a condition, for one that a plan cannot know. */
static void report_skipped(struct meta *meta, const struct host *host,
                           const struct value *condition)
{
	struct item_run *item_run = ARENA_NEW(&meta->arena, struct item_run);

	item_run_init(item_run);
	if (condition)
		item_run_skip(item_run, condition);
	else
		planning_set_unknown(item_run, meta->error.message);
	report_result(&(struct report_result){ .task = &meta->task_run->shown,
	                                       .host = host->name,
	                                       .outcome = OUTCOME_SKIPPED,
	                                       .result = item_run->result });
	arena_free(&item_run->arena);
}

static bool ends_tasks(enum meta_action action)
{
	return action == META_END_HOST || action == META_END_ROLE || action == META_END_PLAY ||
	       action == META_END_BATCH;
}

/* A plan goes on, but cannot tell whether the real run will. */
static void doubt_rest(struct meta *meta, struct host *host)
{
	enum meta_action action = meta->action;

	report_skipped(meta, host, NULL);
	if (action == META_END_HOST || action == META_END_ROLE)
		host->state->progress.may_have_ended = true;
	if (action == META_END_PLAY || action == META_END_BATCH)
		VEC_EACH (struct host, each, meta->task_run->hosts)
			each->state->progress.may_have_ended = true;
}

static bool consider(struct meta *meta, struct host *host)
{
	const struct task *task = meta->task_run->task;
	struct arena *arena = &meta->arena;
	struct scope *scope =
		scope_in(arena, meta->run, meta->task_run->flow.play_run, task, host, &meta->error);
	const struct value *failed;

	if (!scope || !scope_when(scope, &failed, &meta->error)) {
		if (meta->error.kind != ERROR_UNKNOWN)
			return false;
		doubt_rest(meta, host);
		return true;
	}
	if (meta->run->options.plan && !failed && ends_tasks(meta->action) &&
	    planning_names_check_mode(task_keyword(task, K_WHEN))) {
		error_set(&meta->error, "its condition depends on check mode");
		doubt_rest(meta, host);
		return true;
	}
	if (failed) {
		if (!resume_is_behind(host))
			report_skipped(meta, host, failed);
		return true;
	}
	vec_push(meta->chosen, host);
	return meta->action != META_RESET_CONNECTION || reset_connection(meta, scope);
}

/* For the other actions, the first host's `when` decides for all. */
static bool is_per_host(enum meta_action action)
{
	return action == META_END_HOST || action == META_END_ROLE ||
	       action == META_FLUSH_HANDLERS || action == META_RESET_CONNECTION;
}

static bool choose_hosts(struct meta *meta)
{
	struct task_run *task_run = meta->task_run;
	struct scope *scope = scope_in(&meta->arena, meta->run, task_run->flow.play_run,
	                               task_run->task, task_run->hosts->items[0], &meta->error);
	const struct value *given =
		scope ? arguments_render(scope, &meta->arena,
	                                 &(const struct module *){ task_run->task->module },
	                                 &meta->error)
		      : NULL;
	const struct value *args =
		given ? value_in(&meta->arena, params_resolve(task_run->task->module, given, NULL,
	                                                      NULL, &meta->error))
		      : NULL;

	if (!args)
		return false;
	meta->action = (enum meta_action)str_word_index(value_str(map_get(args, "free_form")),
	                                                META_ACTIONS);
	if (!is_per_host(meta->action))
		return consider(meta, task_run->hosts->items[0]);
	VEC_EACH (struct host, host, task_run->hosts) {
		if (!consider(meta, host))
			return false;
	}
	return true;
}

/* An unreachable host takes part again at once, and a failed one from the next play on. */
static void clear_host_errors(struct play_run *play_run)
{
	VEC_EACH (struct host, host, &play_run->hosts) {
		struct host_state *state = host->state;

		if (state->has_failed || state->is_unreachable) {
			state->progress.has_ended = state->has_failed;
			state->has_failed = state->is_unreachable = state->progress.is_failing =
				false;
		}
	}
	play_run_clear_host_lists(play_run);
}

static bool act(struct meta *meta)
{
	const struct task *task = meta->task_run->task;
	struct play_run *play_run = meta->task_run->flow.play_run;

	switch (meta->action) {
	case META_CLEAR_FACTS:
		VEC_EACH (struct host, host, &play_run->batch)
			facts_clear(host->state);
		cached_facts_forget(meta->run, &play_run->batch);
		break;
	case META_CLEAR_HOST_ERRORS:
		clear_host_errors(play_run);
		break;
	case META_END_BATCH:
		play_run->batch_ended = true;
		break;
	case META_END_PLAY:
		play_run->batch_ended = play_run->play_ended = true;
		break;
	case META_END_HOST:
		VEC_EACH (struct host, host, meta->chosen)
			host->state->progress.has_ended = host->state->progress.has_left = true;
		play_run_clear_host_lists(play_run);
		break;
	case META_END_ROLE:
		if (task->is_handler)
			return error_syntax(&meta->error, task->loc,
			                    "end_role cannot be a handler");
		if (!task->role)
			return error_syntax(&meta->error, task->loc,
			                    "end_role is outside any role");
		VEC_EACH (struct host, host, meta->chosen)
			host->state->progress.leaving_role = task->role;
		break;
	case META_FLUSH_HANDLERS:
		if (task->is_handler)
			return error_syntax(&meta->error, task->loc,
			                    "flush_handlers cannot be a handler");
		flow_handlers(meta->task_run->flow, meta->chosen);
		break;
	case META_REFRESH_INVENTORY:
		effects_add(); /* it runs the inventory's scripts */
		return inventory_reload(meta->run->inventory, &meta->error);
	case META_NOOP:
	case META_RESET_CONNECTION: /* consider() has done it, since it needs the host's scope */
		break;
	}
	return true;
}

void meta_run(struct task_run *task_run)
{
	struct meta *meta = xcalloc(1, sizeof(*meta));

	meta->task_run = task_run;
	meta->run = task_run->flow.play_run->run;
	meta->chosen = arena_vec(&meta->arena);
	if (!choose_hosts(meta) || (meta->chosen->len && !act(meta))) {
		error_place(&meta->error, task_run->task->loc);
		run_stop(meta->run, &meta->error);
	}
	arena_free(&meta->arena);
	free(meta);
}
