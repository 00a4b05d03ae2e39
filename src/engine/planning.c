/* Results that a plan cannot know, and the variables and handlers that depend on them. */
#include "engine/planning.h"

#include "base/convert.h"
#include "base/guess.h"
#include "base/path.h"
#include "base/runlock.h"
#include "base/unknown.h"
#include "engine/handlers.h"
#include "module_utils/cloud/resource.h"
#include "target/simulation.h"

/* Of a planned change's result, these do not depend on making it. */
#define KEYS_KNOWN_AHEAD "changed,name,path,dest,src,home,id"
#define PATH_ARGUMENTS "path,dest,destfile"

bool planning_is_on(const struct host_task *host_task)
{
	return host_task->task_run->flow.play_run->run->options.plan && !guess_is_active();
}

const char *planning_doubt_of_host(const struct host_task *host_task)
{
	const struct host_progress *progress = &host_task->host->state->progress;

	if (progress->may_have_ended)
		return "an earlier task may end the play";
	return host_task->task_run->task->is_handler && progress->is_handler_doubted
	               ? "it is notified only by tasks whose outcome is not known"
	               : NULL;
}

static const char *reason_for_readers(const struct host_task *host_task, struct arena *arena)
{
	struct loc loc = host_task->task_run->task->loc;

	if (!loc.file)
		return "it needs the result of an earlier task";
	return arena_printf(arena, "it needs the result of the task at %s:%u",
	                    path_basename(loc.file), (unsigned)loc.line);
}

void planning_set_unknown(struct item_run *item_run, const char *reason)
{
	item_run->planned.unknown = arena_dup(&item_run->arena, str_c(reason));
	item_run->has_error = item_run->shows_result = false;
	item_run->result = value_in(&item_run->arena, value_map());
	map_set(item_run->result, "changed", value_bool(false));
	map_set(item_run->result, "skipped", value_bool(true));
	map_set(item_run->result, "known_after_apply", value_bool(true));
	map_set(item_run->result, "msg", value_cstring(reason));
}

/* A file here may come from a task on localhost, but no build makes a template. */
static bool lacks_planned_file(const struct item_run *item_run)
{
	const struct error *error = &item_run->error;
	bool is_template = item_run->module && str_is(str_c(item_run->module->name), "template");

	runlock_release();

	bool is_planned = (!is_template && simulation_is_local_incomplete()) ||
	                  simulation_is_local_path_in(str_c(error->message)) ||
	                  simulation_is_local_path_in(str_c(error->hint));

	runlock_acquire();
	return is_planned;
}

static bool is_assertion(const struct item_run *item_run)
{
	return item_run->module && item_run->module->flags & MODULE_INSTANT &&
	       str_in_words(str_c(item_run->module->name), "assert,fail");
}

/* Why the real run may not have this failure; or NULL. */
static const char *doubt_of_failure(const struct host_task *host_task, struct item_run *item_run)
{
	const struct planned_item *planned = &item_run->planned;
	const struct error *error = &item_run->error;
	enum error_kind kind = item_run->has_error ? error->kind : ERROR_GENERAL;
	const char *message =
		item_run->has_error ? error->message : value_c(map_get(item_run->result, "msg"));
	bool may_pass;

	if (kind == ERROR_UNKNOWN)
		return message;
	if (kind == ERROR_UNDEFINED && host_task->scope->run->has_unknown_variables)
		return arena_printf(&item_run->arena, "unless an earlier task sets it, %s",
		                    message);
	if (kind != ERROR_GENERAL && kind != ERROR_NOT_FOUND)
		return NULL;
	if (planned->unknown)
		return planned->unknown;
	may_pass = planned->may_pass_later ||
	           (is_assertion(item_run) && host_task->host->state->has_stale_results) ||
	           (kind == ERROR_NOT_FOUND && lacks_planned_file(item_run));
	return may_pass ? arena_printf(&item_run->arena,
	                               "it needs the earlier changes; without them: %s",
	                               message ? message : "it fails")
	                : NULL;
}

static bool may_start_rescue(const struct host_task *host_task)
{
	const struct task *task = host_task->task_run->task;

	return host_task->task_run->flow.rescuable &&
	       !planning_is_always(task, K_FAILED_WHEN, false) &&
	       !planning_is_always(task, K_IGNORE_ERRORS, true);
}

bool planning_names_check_mode(const struct value *conditions)
{
	LIST_EACH (condition, conditions)
		if (planning_names_check_mode(condition))
			return true;
	return str_contains(value_str(conditions), "ansible_check_mode");
}

static const char *find_doubt(const struct host_task *host_task, struct item_run *item_run)
{
	const struct value *condition = map_get(item_run->result, "false_condition");
	bool has_failed = item_run_outcome(item_run) == OUTCOME_FAILED;

	/* With failed_when: false, later tasks would still read of a failure. */
	if (has_failed || (item_run->has_error && item_run->overrides_failed))
		return doubt_of_failure(host_task, item_run);
	if (item_run_outcome(item_run) == OUTCOME_SKIPPED && planning_names_check_mode(condition))
		return "its condition skips it in check mode";
	if (item_run_outcome(item_run) == OUTCOME_OK && item_run->planned.was_not_run &&
	    !item_run->planned.unknown && may_start_rescue(host_task))
		return "only a real run tells whether it fails, which would start a rescue";
	return item_run_outcome(item_run) == OUTCOME_UNREACHABLE ? NULL : item_run->planned.unknown;
}

static bool sets_variables(const struct module *module)
{
	if (str_in_words(str_c(module->name), "add_host,group_by"))
		return true;
	for (const struct returned *key = module->returns; key && key->name; key++)
		if (str_is(str_c(key->name), "ansible_facts"))
			return true;
	return module->flags & (MODULE_SETS_VARS | MODULE_LOADS_VARS) ||
	       (module->flags & MODULE_FOREIGN && str_has_suffix(str_c(module->name), "_facts"));
}

/* A map whose keys are the variables that the task may set; NULL if they cannot be told. */
static const struct value *variables_set_by(struct host_task *host_task, struct item_run *item_run)
{
	const struct task *task = host_task->task_run->task;
	struct value *names = value_in(&item_run->arena, value_map());
	struct invocation invocation;

	if (task->module->flags & MODULE_LOADS_VARS)
		return invoke_prepare(host_task, item_run, &invocation) &&
		                       invoke_module(host_task, item_run, &invocation) &&
		                       !item_run->has_error
		               ? item_run->new_facts.facts
		               : NULL;
	if (item_run->new_facts.facts)
		return item_run->new_facts.facts;
	if (!(task->module->flags & MODULE_SETS_VARS))
		return NULL;
	MAP_EACH (entry, task->args) {
		const struct value *name = scope_render(host_task->scope, &item_run->arena,
		                                        entry->key, &item_run->error);

		if (!value_is(name, V_STRING))
			return NULL;
		map_set_key(names, value_retain(name), value_null());
	}
	return names;
}

static void set_unknown_variables(struct host_task *host_task, struct item_run *item_run,
                                  const struct value *names, unsigned module_flags)
{
	struct value *facts = value_in(&item_run->arena, value_map());
	struct new_facts new_facts = { facts, module_flags };
	const char *reason = reason_for_readers(host_task, &item_run->arena);

	MAP_EACH (entry, names)
		map_set_key(facts, value_retain(entry->key), value_unknown(reason));
	item_run_keep_facts(host_task, new_facts);
	if (host_task->loop_vars)
		facts_preview(host_task->scope, &new_facts);
}

/* Returns whether it can be told which variables the task may set. */
static bool doubt_variables(struct host_task *host_task, struct item_run *item_run)
{
	const struct task *task = host_task->task_run->task;
	bool may_set = task_is_include(task) || !task->module || sets_variables(task->module);
	const struct value *names = may_set && task->module && !task_is_include(task)
	                                    ? variables_set_by(host_task, item_run)
	                                    : item_run->new_facts.facts;

	if (names)
		set_unknown_variables(host_task, item_run, names,
		                      task->module ? task->module->flags : 0);
	else if (may_set)
		host_task->scope->run->has_unknown_variables = true;
	return names || !may_set;
}

static void doubt_handlers(struct host_task *host_task, struct item_run *item_run)
{
	struct value *names = value_in(&item_run->arena, value_list());
	const struct value *notify;

	if (!scope_keyword(host_task->scope, &item_run->arena, K_NOTIFY, &notify, &item_run->error))
		return;
	item_run_add_names(names, notify, &item_run->arena);
	handlers_may_notify(host_task->host, names);
}

/* Nobody misses these in a plan, and what depends on them says so itself. */
static bool is_bookkeeping(const struct task *task)
{
	return task->module &&
	       task->module->flags & (MODULE_SETS_VARS | MODULE_LOADS_VARS | MODULE_SHOWS_RESULT) &&
	       !task_keyword(task, K_NOTIFY);
}

static void finish_unknown(struct host_task *host_task, struct item_run *item_run,
                           const char *reason)
{
	reason = arena_dup(&item_run->arena, str_c(reason));

	bool has_names = doubt_variables(host_task, item_run);

	host_task->scope->run->has_unopened_includes |= task_is_include(host_task->task_run->task);
	doubt_handlers(host_task, item_run);
	if (!item_run->planned.is_noted)
		planning_note_unknown_change(host_task, item_run);
	planning_set_unknown(item_run, reason);
	if (has_names && is_bookkeeping(host_task->task_run->task))
		map_remove(item_run->result, STR("known_after_apply"));
}

/* A plan shows diffs unasked, and an edit's would quote what an earlier task has kept hidden. */
static void hide_private_diff(struct run *run, struct item_run *item_run)
{
	bool is_private =
		item_run->no_log || (item_run->planned.is_checked && !item_run->shows_diff);

	MAP_EACH (entry, item_run->arguments) {
		if (!value_c(entry->value) || !str_in_words(value_str(entry->key), PATH_ARGUMENTS))
			continue;

		struct str path = str_c(path_normalize(&item_run->arena, value_c(entry->value)));

		if (is_private)
			table_put(&run->private_paths, path, run);
		else if (table_get(&run->private_paths, path))
			map_remove(item_run->result, STR("diff"));
	}
}

void planning_finish(struct host_task *host_task, struct item_run *item_run)
{
	hide_private_diff(host_task->scope->run, item_run);

	const struct planned_item *planned = &item_run->planned;
	const char *reason = find_doubt(host_task, item_run);

	if (reason) {
		finish_unknown(host_task, item_run, reason);
		return;
	}
	item_run->planned.unknown = NULL;
	if (planned->is_stale && !planned->hides_details &&
	    host_task->task_run->task->keywords[K_REGISTER])
		host_task->host->state->has_stale_results = true;
	if (planned->hides_details && !planned->is_noted)
		planning_note_unknown_change(host_task, item_run);
	if (planned->has_unknown_local_facts) {
		struct value *names = value_in(&item_run->arena, value_map());

		map_set(names, "ansible_local", value_null());
		set_unknown_variables(host_task, item_run, names, 0);
	}
}

struct value *planning_readable_result(const struct host_task *host_task,
                                       const struct item_run *item_run)
{
	const struct planned_item *planned = &item_run->planned;
	struct arena arena = { 0 };

	if (!planned->unknown && !planned->hides_details && !planned->results)
		return value_retain(item_run_registered(item_run));

	struct value *known = value_in(&arena, value_map()), *readable;

	MAP_EACH (entry, planned->unknown ? NULL : item_run->result)
		if (planned->results || str_in_words(value_str(entry->key), KEYS_KNOWN_AHEAD))
			map_set_key(known, value_retain(entry->key), value_retain(entry->value));
	if (str_is(value_str(map_get(known, "id")), ID_NOT_YET_KNOWN))
		map_remove(known, STR("id"));
	map_update(known, host_task->loop_vars);
	/* After a failure that is not ignored, no task would read this. */
	if (!task_keyword(host_task->task_run->task, K_IGNORE_ERRORS) && !map_get(known, "failed"))
		map_set(known, "failed", value_bool(false));
	if (!planned->unknown && !map_get(known, "skipped"))
		map_set(known, "skipped", value_omit());
	map_set(known, "unreachable", value_omit());
	map_set(known, "results", planned->results ? value_retain(planned->results) : value_omit());
	if (planned->has_unknown_items && !value_truthy(map_get(known, "changed"))) {
		map_remove(known, STR("changed"));
		map_remove(known, STR("skipped"));
	}
	readable = value_partly_known(known, reason_for_readers(host_task, &arena));
	arena_free(&arena);
	return readable;
}
