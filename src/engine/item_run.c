/* A task for one item: its condition, its module, and the conditions on its result. */
#include <assert.h>

#include "engine/invoke.h"

#include "base/clock.h"
#include "base/convert.h"
#include "base/runlock.h"
#include "engine/planning.h"

#define DEFAULT_RETRIES 3
#define DEFAULT_DELAY 5.0

void item_run_preview_result(struct host_task *host_task, const struct item_run *item_run)
{
	const struct value *name = host_task->task_run->task->keywords[K_REGISTER];

	if (!name)
		return;

	struct value *readable = planning_readable_result(host_task, item_run);

	if (readable->type == V_MAP)
		value_unshare(&readable);
	scope_overlay(host_task->scope, name->string, readable);
}

static bool evaluate_keyword(struct host_task *host_task, struct item_run *item_run,
                             enum keyword keyword, bool *truth)
{
	const struct value *failed;
	struct error error;

	item_run_preview_result(host_task, item_run);
	if (scope_conditions(host_task->scope, task_keyword(host_task->task_run->task, keyword),
	                     &failed, &error)) {
		*truth = !failed;
		return true;
	}
	/* A plan takes a task to succeed, and at its first attempt. */
	if (error.kind == ERROR_UNKNOWN) {
		if (keyword == K_CHANGED_WHEN && !item_run->planned.unknown)
			item_run->planned.unknown =
				"only its result can tell whether it changes anything";
		*truth = keyword == K_UNTIL;
		return true;
	}
	error_prefix(&error, "in %s", keyword_rules[keyword].name);
	/* Below, this error replaces the module's message, which is often its cause. */
	if (keyword == K_UNTIL && item_run->has_error && !item_run->no_log)
		error_hint(&error, "the task itself failed: %s", item_run->error.message);
	item_run->error = error;
	if (keyword != K_UNTIL)
		map_set(item_run->result,
		        keyword == K_CHANGED_WHEN ? "changed_when_result" : "failed_when_result",
		        value_cstring(error.message));
	if (keyword == K_UNTIL || !value_truthy(map_get(item_run->result, "msg")))
		map_set(item_run->result, "msg", value_cstring(error.message));
	item_run_fail(item_run);
	return false;
}

static bool has_conditions(const struct task *task, enum keyword keyword)
{
	const struct value *conditions = task_keyword(task, keyword);

	return conditions && (conditions->type != V_LIST || list_len(conditions));
}

static void apply_changed_and_failed_when(struct host_task *host_task, struct item_run *item_run)
{
	const struct task *task = host_task->task_run->task;
	bool truth;

	if (has_conditions(task, K_CHANGED_WHEN)) {
		if (!evaluate_keyword(host_task, item_run, K_CHANGED_WHEN, &truth))
			return;
		map_set(item_run->result, "changed", value_bool(truth));
	}
	if (has_conditions(task, K_FAILED_WHEN)) {
		if (!evaluate_keyword(host_task, item_run, K_FAILED_WHEN, &truth))
			return;
		map_set(item_run->result, "failed", value_bool(truth));
		map_set(item_run->result, "failed_when_result", value_bool(truth));
		item_run->overrides_failed = !truth;
		if (truth && !item_run->has_error) {
			error_format(&item_run->error, ERROR_GENERAL,
			             task_keyword(task, K_FAILED_WHEN)->loc, "failed_when is true");
			item_run->has_error = true;
		}
	}
}

static bool pause_before_retry(struct host_task *host_task, struct item_run *item_run,
                               int64_t retries_left)
{
	const struct value *delay;

	if (!scope_keyword(host_task->scope, &item_run->arena, K_DELAY, &delay, &item_run->error)) {
		item_run_fail(item_run);
		return false;
	}

	double seconds = !delay ? DEFAULT_DELAY : delay->number >= 0 ? delay->number : 1;

	report_retry(&host_task->task_run->shown, host_task->host->name, retries_left);
	runlock_release();

	bool slept = clock_sleep((int64_t)((seconds < 1e9 ? seconds : 1e9) * 1000));

	runlock_acquire();
	return slept;
}

static void give_up(struct host_task *host_task, struct item_run *item_run, int64_t retries)
{
	const struct value *until = task_keyword(host_task->task_run->task, K_UNTIL);

	map_set(item_run->result, "attempts", value_int(retries));
	if (until && item_run_outcome(item_run) != OUTCOME_FAILED) {
		error_format(&item_run->error, ERROR_GENERAL, until->loc,
		             "until is still false after %lld retries", (long long)retries);
		item_run->has_error = true;
	}
	map_set(item_run->result, "failed", value_bool(true));
}

static bool needs_preview(const struct host_task *host_task)
{
	const struct task *task = host_task->task_run->task;

	return host_task->loop_vars || has_conditions(task, K_UNTIL) ||
	       has_conditions(task, K_FAILED_WHEN) || has_conditions(task, K_CHANGED_WHEN);
}

/* A task that needs an undefined value is skipped if its `when` was meant to guard against that. */
static bool skip_if_guarded(struct host_task *host_task, struct item_run *item_run)
{
	const struct value *guard = item_run->has_error && item_run->error.kind == ERROR_UNDEFINED
	                                    ? scope_when_partial(host_task->scope)
	                                    : NULL;

	if (!guard)
		return false;
	item_run->has_error = false;
	item_run->result = value_in(&item_run->arena, value_map());
	item_run_skip(item_run, guard);
	return true;
}

static void run_attempts(struct host_task *host_task, struct item_run *item_run,
                         const struct invocation *invocation, int64_t retries, bool delegates_facts)
{
	for (int64_t attempt = 1;
	     invoke_module(host_task, item_run, invocation) && !item_run->deferred; attempt++) {
		bool is_done = true;

		if (attempt == 1 && skip_if_guarded(host_task, item_run))
			return;
		if (planning_is_on(host_task))
			planning_complete_result(host_task, item_run);
		if (item_run->planned.unknown)
			return;
		if (item_run->new_facts.facts && !delegates_facts && needs_preview(host_task))
			facts_preview(host_task->scope, &item_run->new_facts);
		if (retries > 0)
			map_set(item_run->result, "attempts", value_int(attempt));
		if (item_run_outcome(item_run) == OUTCOME_SKIPPED)
			return;
		apply_changed_and_failed_when(host_task, item_run);
		if (retries <= 0)
			return;
		if (!has_conditions(host_task->task_run->task, K_UNTIL))
			is_done = item_run_outcome(item_run) != OUTCOME_FAILED;
		else if (!evaluate_keyword(host_task, item_run, K_UNTIL, &is_done))
			map_set(item_run->result, "changed", value_bool(false));
		if (is_done)
			return;
		/* No wait brings what a planned change would. */
		if (attempt > retries || item_run->planned.may_pass_later ||
		    !pause_before_retry(host_task, item_run, retries - attempt + 1)) {
			give_up(host_task, item_run, attempt - 1);
			return;
		}
	}
}

void item_run_add_names(struct value *names, const struct value *given, struct arena *arena)
{
	LIST_EACH (item, given)
		item_run_add_names(names, item, arena);
	if (value_is_nothing(given) || value_is_sequence(given))
		return;

	struct value *name = value_cstring(value_text(arena, given));

	name->loc = given->loc;
	if (list_has_string(names, name->string))
		value_release(name);
	else
		list_push(names, name);
}

static void release_facts(void *new_facts)
{
	value_release(((struct new_facts *)new_facts)->facts);
}

/* A loop that builds up one variable would otherwise keep every version of it. */
static bool overwrites(const struct new_facts *new_facts, const struct new_facts *earlier)
{
	return earlier && new_facts->host == earlier->host &&
	       new_facts->module_flags & earlier->module_flags & MODULE_SETS_VARS &&
	       !new_facts->also_facts && !earlier->also_facts;
}

void item_run_keep_facts(struct host_task *host_task, struct new_facts new_facts)
{
	struct new_facts *kept =
		host_task->all_new_facts->len
			? host_task->all_new_facts->items[host_task->all_new_facts->len - 1]
			: NULL;

	if (!value_is(new_facts.facts, V_MAP))
		return;
	if (overwrites(&new_facts, kept)) {
		value_unshare(&kept->facts);
		map_update(kept->facts, new_facts.facts);
		return;
	}
	kept = ARENA_NEW(&host_task->arena, struct new_facts);
	*kept = new_facts;
	value_retain(kept->facts);
	arena_defer(&host_task->arena, release_facts, kept);
	vec_push(host_task->all_new_facts, kept);
}

static void run_module(struct host_task *host_task, struct item_run *item_run)
{
	struct scope *scope = host_task->scope;
	int64_t retries = has_conditions(scope->task, K_UNTIL) ? DEFAULT_RETRIES : 0;
	bool delegates_facts = false;
	struct invocation invocation;
	const struct value *notify;

	item_run->no_log = scope->run->config->no_log;
	if (!scope_flag(scope, K_NO_LOG, &item_run->no_log, &item_run->error) ||
	    !invoke_prepare(host_task, item_run, &invocation) ||
	    !scope_integer(scope, K_RETRIES, &retries, &item_run->error) ||
	    !scope_flag(scope, K_DELEGATE_FACTS, &delegates_facts, &item_run->error) ||
	    !scope_keyword(scope, &item_run->arena, K_NOTIFY, &notify, &item_run->error)) {
		item_run_fail(item_run);
		skip_if_guarded(host_task, item_run);
		return;
	}
	delegates_facts = delegates_facts && item_run->delegate;
	item_run_add_names(host_task->notify, notify, &item_run->arena);
	run_attempts(host_task, item_run, &invocation, retries, delegates_facts);
	item_run->new_facts.host = delegates_facts ? item_run->delegate : NULL;
	item_run_keep_facts(host_task, item_run->new_facts);
}

void item_run_execute(struct host_task *host_task, struct item_run *item_run)
{
	const struct value *failed;

	if (!scope_when(host_task->scope, &failed, &item_run->error))
		item_run_fail(item_run);
	else if (failed)
		item_run_skip(item_run, failed);
	else if (!(item_run->planned.unknown = planning_doubt_of_host(host_task)))
		run_module(host_task, item_run);
	item_run_finish(host_task, item_run);
}

void item_run_resume(struct host_task *host_task, struct item_run *item_run)
{
	assert(item_run->deferred);
	host_task->scope->delegate = item_run->delegate;
	run_attempts(host_task, item_run, item_run->deferred, 0, false);
	item_run_finish(host_task, item_run);
}
