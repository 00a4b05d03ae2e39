#include "engine/invoke.h"

#include <assert.h>

#include "base/clock.h"
#include "base/convert.h"
#include "base/effects.h"
#include "base/guess.h"
#include "base/keyvalue.h"
#include "base/runlock.h"
#include "engine/arguments.h"
#include "engine/guess.h"
#include "engine/login.h"
#include "engine/planning.h"
#include "engine/recording.h"
#include "module_utils/async/async.h"
#include "module_utils/params.h"

/* Longer limits are as good as none, and would overflow a deadline. */
#define MAX_SECONDS INT32_MAX

static bool find_delegate(struct host_task *host_task, struct item_run *item_run)
{
	const struct value *name;

	if (!scope_keyword(host_task->scope, &item_run->arena, K_DELEGATE_TO, &name,
	                   &item_run->error))
		return false;
	if (name && name->string.len == 0 &&
	    template_is_template(task_keyword(host_task->task_run->task, K_DELEGATE_TO)))
		return error_at(&item_run->error, name->loc, "delegate_to is empty");
	if (name && name->string.len)
		item_run->delegate =
			inventory_delegate(host_task->scope->run->inventory, name->string);
	host_task->scope->delegate = item_run->delegate;
	return true;
}

static bool prepare_target(struct host_task *host_task, struct item_run *item_run,
                           struct target *target)
{
	struct scope *own = host_task->scope, *of_host = own;

	if (item_run->delegate) {
		of_host = scope_in(&item_run->arena, own->run, own->play_run, own->task,
		                   item_run->delegate, &item_run->error);
		if (!of_host)
			return false;
		of_host->overlay = host_task->loop_vars ? value_copy(host_task->loop_vars) : NULL;
	}
	item_run->host_scope = of_host;
	target->arena = &item_run->arena;
	target->local_directory = own->task->play->directory;
	target->environment = arguments_environment(own, &item_run->arena, &item_run->error);
	return target->environment && login_resolve(own, of_host, target, &item_run->error);
}

bool invoke_render(struct host_task *host_task, struct item_run *item_run)
{
	struct scope *scope = host_task->scope;
	struct error *error = &item_run->error;

	return find_delegate(host_task, item_run) &&
	       (item_run->module = arguments_module(scope, &item_run->arena, MODULES_ANY, error)) &&
	       (item_run->arguments =
	                arguments_render(scope, &item_run->arena, &item_run->module, error));
}

void invoke_find_target(struct host_task *host_task, struct item_run *item_run,
                        struct target *target)
{
	const struct error before = item_run->error;

	if (!find_delegate(host_task, item_run) || !prepare_target(host_task, item_run, target))
		*target = (struct target){ 0 };
	target->name = item_run->delegate ? item_run->delegate->name : host_task->host->name;
	item_run->error = before;
}

/* A plan changes nothing, whatever `check_mode` says. */
static bool read_check_mode(struct scope *scope, struct item_run *item_run, bool *check)
{
	if (!scope_flag(scope, K_CHECK_MODE, check, &item_run->error))
		return false;
	*check = *check || (scope->run->options.plan && !planning_may_run(scope->task, item_run));
	return true;
}

bool invoke_prepare(struct host_task *host_task, struct item_run *item_run,
                    struct invocation *invocation)
{
	struct scope *scope = host_task->scope;
	const struct run *run = scope->run;
	struct error *error = &item_run->error;

	*invocation = (struct invocation){ .check = run->options.check,
		                           .diff = run->config->diff,
		                           .timeout = run->config->task_timeout,
		                           .poll = run->config->poll_interval };
	return invoke_render(host_task, item_run) &&
	       read_check_mode(scope, item_run, &invocation->check) &&
	       scope_flag(scope, K_DIFF, &invocation->diff, error) &&
	       scope_integer(scope, K_TIMEOUT, &invocation->timeout, error) &&
	       scope_integer(scope, K_ASYNC, &invocation->async, error) &&
	       scope_integer(scope, K_POLL, &invocation->poll, error) &&
	       (item_run->module->flags & MODULE_LOCAL ||
	        prepare_target(host_task, item_run, &invocation->target));
}

static void on_output(void *listener, enum output_stream stream, struct str data)
{
	const struct host_task *host_task = listener;

	report_output(&host_task->task_run->shown, host_task->host->name, stream == STREAM_STDERR,
	              data);
}

/* An include only gathers its arguments here; include_run() loads it once for all hosts. */
static bool note_inclusion(struct host_task *host_task, struct item_run *item_run)
{
	struct value *args =
		params_resolve(item_run->module, item_run->arguments, NULL, NULL, &item_run->error);
	struct value **list = &host_task->task_run->inclusions[host_task->index];

	if (!args)
		return false;

	struct value *inclusion = value_map();

	map_set(inclusion, "args", args);
	if (host_task->loop_vars)
		map_set(inclusion, "vars", value_retain(host_task->loop_vars));
	if (!*list)
		*list = value_list();
	list_push(*list, inclusion);
	if (map_get(args, "file"))
		map_set(item_run->result, "include", value_retain(map_get(args, "file")));

	struct value *others = value_as_data(item_run->arguments);

	map_remove(others, STR("file"));
	map_remove(others, STR(RAW_PARAMS));
	map_set(item_run->result, "include_args", others);
	return true;
}

/* A job that nobody has seen end may go on until its limit. */
static bool call_as_job(struct item_run *item_run, struct call *call)
{
	effects_begin();

	bool ok = item_run->module->flags & MODULE_ACTION_PLUGIN
	                  ? call_module(call, item_run->module, item_run->arguments)
	                  : call_module_async(call, item_run->module, item_run->arguments,
	                                      call->async_limit, call->async_poll);

	if (!ok || call->async_poll <= 0)
		effects_last_until(clock_after(call->async_limit));
	effects_end(true);
	return ok;
}

static bool call_asking_ahead(struct item_run *item_run, struct call *call, struct ahead *ahead)
{
	const struct error before = item_run->error;

	ahead_begin(ahead, call->target);

	bool ok = call_module(call, item_run->module, item_run->arguments);

	if (ahead_end(call->target, ok))
		return ok;
	item_run->error = before;
	call->result = item_run->result = value_in(&item_run->arena, value_map());
	return call_module(call, item_run->module, item_run->arguments);
}

static bool call_in_guess(struct item_run *item_run, const struct invocation *invocation,
                          struct call *call)
{
	struct target *target = ARENA_NEW(call->arena, struct target);

	*target = invocation->target;
	target->deadline = NO_DEADLINE;
	call->target = target;
	return call_module(call, item_run->module, item_run->arguments);
}

static bool call_and_wait(struct host_task *host_task, struct item_run *item_run,
                          const struct invocation *invocation, struct call *call)
{
	struct target target = invocation->target;
	int64_t timeout = invocation->timeout;
	struct ahead ahead;
	bool asks_ahead = guess_prepare(host_task, invocation, &ahead);

	target.arena = call->arena;
	target.deadline =
		timeout > 0 && timeout < MAX_SECONDS ? clock_ms() + timeout * 1000 : NO_DEADLINE;
	target.on_output = item_run->no_log ? NULL : on_output;
	target.listener = host_task;

	call->target = item_run->module->flags & MODULE_LOCAL ? NULL : &target;
	call->deadline = target.deadline;
	runlock_release();
	report_running(&host_task->task_run->shown, host_task->host->name);
	if (recording_is_on(host_task->scope->run)) {
		/* Other modules may act by other means than their target's requests. */
		if (item_run->module->flags & MODULE_ASKS_AHEAD && call->async_limit <= 0)
			target.before_effect = recording_before_effect;
		else
			recording_before_effect(host_task);
	}
	if (call->target && planning_is_on(host_task))
		planning_begin_call(host_task, item_run, call);

	bool ok = call->async_limit > 0 ? call_as_job(item_run, call)
	          : asks_ahead          ? call_asking_ahead(item_run, call, &ahead)
	                                : call_module(call, item_run->module, item_run->arguments);

	if (target.simulation)
		planning_end_call(item_run, call, ok);
	if (call->target)
		target_finish(&target);
	call->target = NULL;
	item_run->round_trips += target.round_trips;
	runlock_acquire();
	return ok;
}

static void complete_result(struct item_run *item_run, const struct call *call)
{
	struct value *result = item_run->result;

	item_run->shows_result =
		call->shows_result || item_run->module->flags & MODULE_SHOWS_RESULT;
	item_run->new_facts = (struct new_facts){ map_get(result, "ansible_facts"),
		                                  item_run->module->flags, call->vars_are_facts };
	/* `debug: var=ansible_facts` only shows them. */
	if (item_run->module->flags & MODULE_SHOWS_RESULT)
		item_run->new_facts.facts = NULL;
	item_run->planned.is_checked = call->check;
	item_run->planned.was_not_run = call->was_not_run;
	result_add_lines(result);
	if (!map_get(result, "failed") && !map_get(result, "unreachable"))
		map_set(result, "failed", value_bool(false));
	if (!map_get(result, "changed"))
		map_set(result, "changed", value_bool(false));
}

static void note_timeout(struct item_run *item_run, int64_t seconds)
{
	struct value *timedout = value_map();

	map_set(timedout, "period", value_int(seconds));
	map_set(item_run->result, "timedout", timedout);
	if (seconds > 0)
		error_prefix(&item_run->error, "Timed out after %lld second(s)",
		             (long long)seconds);
}

/* Where prov's module finds that it lacks what the task or the host needs, Ansible's gets a try. */
static bool fall_back_to_ansible(struct host_task *host_task, struct item_run *item_run,
                                 struct call *call)
{
	const struct module *other;
	struct error ignored;

	if (item_run->error.kind != ERROR_UNSUPPORTED || guess_is_active() ||
	    item_run->module->flags & (MODULE_FOREIGN | MODULE_LOCAL) || result_is_changed(call) ||
	    !(other = arguments_module(host_task->scope, &item_run->arena, MODULES_FOREIGN,
	                               &ignored)))
		return false;
	item_run->module = other;
	call->result = item_run->result = value_in(&item_run->arena, value_map());
	return true;
}

/* `failed_when: false` must not pass a task that Ansible would have run and prov could not. */
static bool is_module_failure(enum error_kind kind)
{
	return kind != ERROR_UNREACHABLE && kind != ERROR_TIMEOUT && kind != ERROR_CANCELLED &&
	       kind != ERROR_UNSUPPORTED;
}

bool invoke_module(struct host_task *host_task, struct item_run *item_run,
                   const struct invocation *invocation)
{
	const struct value *begun = item_run->deferred ? item_run->result : NULL;
	struct arena scratch = { 0 };
	struct call call = {
		.arena = &scratch,
		.controller = &host_task->controller,
		.host = host_task->host->name,
		.search_path = host_task->scope->context.search_path,
		.task = host_task->task_run->task,
		.check = invocation->check,
		.diff = invocation->diff,
		.is_plan = host_task->scope->run->options.plan,
		.delegated = item_run->delegate,
		.verbosity = (int)host_task->scope->run->config->verbosity,
		.async_limit = invocation->async < MAX_SECONDS ? invocation->async : MAX_SECONDS,
		.async_poll = invocation->poll,
		.deadline = NO_DEADLINE,
		.result = item_run->result = value_in(&item_run->arena, value_map()),
		.error = &item_run->error,
		.may_defer = host_task->may_defer && !begun && invocation->async <= 0,
		.begun = begun,
	};

	assert(item_run->module && item_run->arguments);
	error_format(&item_run->error, ERROR_GENERAL, NO_LOC, "%s failed", item_run->module->name);
	item_run->has_error = item_run->overrides_failed = false;
	item_run->shows_diff = invocation->diff;
	host_task->item_run = item_run;

	bool ok = task_is_include(host_task->task_run->task) ? note_inclusion(host_task, item_run)
	          : item_run->module->flags & MODULE_INSTANT
	                  ? call_module(&call, item_run->module, item_run->arguments)
	          : guess_is_active() ? call_in_guess(item_run, invocation, &call)
	                              : call_and_wait(host_task, item_run, invocation, &call);

	if (!ok && fall_back_to_ansible(host_task, item_run, &call))
		ok = call_and_wait(host_task, item_run, invocation, &call);
	/* Ansible keeps this only in the results of a loop. */
	if (item_run->module->flags & MODULE_FOREIGN && !host_task->loop_vars)
		map_remove(item_run->result, STR("invocation"));
	arena_free(&scratch);
	item_run->deferred =
		ok && call.has_deferred ? ARENA_NEW(&item_run->arena, struct invocation) : NULL;
	if (item_run->deferred)
		*item_run->deferred = *invocation;
	if (!ok && item_run->error.kind == ERROR_TIMEOUT)
		note_timeout(item_run, invocation->timeout);
	if (!ok)
		item_run_fail(item_run);
	complete_result(item_run, &call);
	return ok || is_module_failure(item_run->error.kind);
}
