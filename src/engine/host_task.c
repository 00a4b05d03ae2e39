#include "engine/host_task.h"

#include "base/clock.h"
#include "base/encrypted.h"
#include "base/secret_marks.h"
#include "base/warning.h"
#include "engine/outcome.h"
#include "engine/owed.h"
#include "engine/planning.h"
#include "engine/recording.h"
#include "engine/resume.h"

void item_run_init(struct item_run *item_run)
{
	*item_run = (struct item_run){ 0 };
	item_run->result = value_in(&item_run->arena, value_map());
}

enum outcome item_run_outcome(const struct item_run *item_run)
{
	if (value_truthy(map_get(item_run->result, "unreachable")))
		return OUTCOME_UNREACHABLE;
	if (!item_run->overrides_failed && value_truthy(map_get(item_run->result, "failed")))
		return OUTCOME_FAILED;
	if (value_truthy(map_get(item_run->result, "skipped")))
		return OUTCOME_SKIPPED;
	return value_truthy(map_get(item_run->result, "changed")) ? OUTCOME_CHANGED : OUTCOME_OK;
}

bool item_run_is_fatal(const struct host_task *host_task, const struct item_run *item_run)
{
	enum outcome outcome = item_run_outcome(item_run);

	return outcome >= OUTCOME_FAILED && !item_run->is_ignored &&
	       (outcome == OUTCOME_UNREACHABLE || !host_task->task_run->flow.rescuable);
}

const struct value *item_run_registered(const struct item_run *item_run)
{
	return item_run->registered ? item_run->registered : item_run->result;
}

void item_run_fail(struct item_run *item_run)
{
	bool is_unreachable = item_run->error.kind == ERROR_UNREACHABLE;

	item_run->has_error = true;
	item_run->overrides_failed = false;
	map_set(item_run->result, is_unreachable ? "unreachable" : "failed", value_bool(true));
	if (!map_get(item_run->result, "msg") || is_unreachable)
		map_set(item_run->result, "msg", value_cstring(item_run->error.message));
	if (!map_get(item_run->result, "changed"))
		map_set(item_run->result, "changed", value_bool(false));
}

void item_run_skip(struct item_run *item_run, const struct value *condition)
{
	map_set(item_run->result, "changed", value_bool(false));
	map_set(item_run->result, "skipped", value_bool(true));
	map_set(item_run->result, "skip_reason", value_cstring("Conditional result was False"));
	/* Untrusted, so that braces in it are not rendered when the result is read. */
	map_set(item_run->result, "false_condition",
	        condition->type == V_STRING ? value_string(condition->string)
	                                    : value_retain(condition));
}

/* What a module has made of a short secret is marked like the arguments that brought it. */
static void mark_secrets(struct item_run *item_run)
{
	struct value *marked = value_in(&item_run->arena, value_map());

	MAP_EACH (entry, item_run->result) {
		bool is_own = str_in_words(value_str(entry->key), "rc,attempts,start,end,delta");

		map_set_key(marked, value_retain(entry->key),
		            secret_marked(entry->value, is_own ? NULL : secret_shorts(), false));
	}
	item_run->result = marked;
}

/* A later task may show the file that this one wrote, or the result of its async job. */
static void share_secrets(const struct item_run *item_run)
{
	secret_share(value_str(map_get(item_run->arguments, "path")));
	secret_share(value_str(map_get(item_run->arguments, "dest")));
	secret_share(value_str(map_get(item_run->result, "ansible_job_id")));
}

void item_run_finish(struct host_task *host_task, struct item_run *item_run)
{
	if (planning_is_on(host_task) && !item_run->deferred)
		planning_finish(host_task, item_run);

	enum outcome outcome = item_run_outcome(item_run);
	enum keyword ignore_keyword =
		outcome == OUTCOME_FAILED ? K_IGNORE_ERRORS : K_IGNORE_UNREACHABLE;
	struct error unused;

	share_secrets(item_run);
	if (secret_shorts())
		mark_secrets(item_run);
	if (item_run->has_error)
		error_place(&item_run->error, host_task->task_run->task->loc);
	/* A rescue section may count on `msg`, also where only a condition failed the task. */
	if (value_truthy(map_get(item_run->result, "failed")) && !map_get(item_run->result, "msg"))
		map_set(item_run->result, "msg",
		        value_cstring(item_run->has_error ? item_run->error.message
		                                          : "Unknown error."));
	item_run->no_log = host_task->task_run->flow.play_run->run->config->no_log;
	/* If no_log cannot be evaluated, hide the result. */
	if (!scope_flag(host_task->scope, K_NO_LOG, &item_run->no_log, &unused))
		item_run->no_log = true;
	if (outcome >= OUTCOME_FAILED &&
	    !scope_flag(host_task->scope, ignore_keyword, &item_run->is_ignored, &unused))
		warn_error(&unused);
}

void item_run_report(const struct host_task *host_task, const struct item_run *item_run,
                     const struct value *label, bool is_loop_total, int64_t started)
{
	enum outcome outcome = item_run_outcome(item_run);
	bool has_failed = outcome >= OUTCOME_FAILED;

	if (item_run->replayed || (host_task->is_replayed && !has_failed))
		return;
	/* An include is reported once its file is loaded. */
	if (outcome <= OUTCOME_CHANGED && task_is_include(host_task->task_run->task))
		return;
	report_result(&(struct report_result){
		.task = &host_task->task_run->shown,
		.host = host_task->host->name,
		.delegate = item_run->delegate ? item_run->delegate->name : NULL,
		.outcome = outcome,
		.result = item_run->result,
		.arguments = item_run->arguments,
		.error = has_failed && item_run->has_error ? &item_run->error : NULL,
		.item = label,
		.is_loop_total = is_loop_total,
		.shows_result = item_run->shows_result,
		.shows_diff = item_run->shows_diff,
		.ignored = has_failed && item_run->is_ignored && !label,
		.is_fatal = has_failed && item_run_is_fatal(host_task, item_run),
		.no_log = item_run->no_log,
		.round_trips = item_run->round_trips,
		.milliseconds = clock_ms() - started,
	});
}

static void run_in_scope(struct host_task *host_task, struct item_run *item_run, int64_t started)
{
	struct report_counts *counts = &host_task->host->state->counts, before = *counts;

	owed_show_changes(host_task);

	enum replay replay = resume_task(host_task, item_run);
	bool ran_items = false;

	if (replay == REPLAY_NOTHING)
		return;
	host_task->is_replayed = replay != REPLAY_NONE;
	if (replay != REPLAY_RESULT && host_task->task_run->task->keywords[K_LOOP])
		ran_items = loop_run(host_task, item_run);
	else if (replay != REPLAY_RESULT)
		item_run_execute(host_task, item_run);

	bool is_new = replay == REPLAY_NONE ||
	              (replay == REPLAY_EVALUATE && item_run_is_fatal(host_task, item_run));

	/* First, so that no kill can undo what has been shown as done. */
	if (is_new)
		recording_add_task(host_task, item_run);
	item_run_report(host_task, item_run, NULL, ran_items, started);
	outcome_apply(host_task, item_run);
	if (!is_new)
		*counts = before;
}

void host_task_execute(void *argument, size_t index)
{
	struct task_run *task_run = argument;
	struct play_run *play_run = task_run->flow.play_run;
	struct host_task host_task = { task_run, index, task_run->hosts->items[index],
		                       .controller = engine_controller };
	int64_t started = clock_ms();
	struct item_run item_run;

	if (run_is_stopped(play_run->run))
		return;

	const char *file = host_task.task_run->task->loc.file;
	struct secret_flow secrets = { .source = encrypted_has(file) ? file : NULL };
	struct secret_flow *outer_secrets = secret_flow_swap(&secrets);

	item_run_init(&item_run);
	host_task.all_new_facts = arena_vec(&host_task.arena);
	host_task.notify = value_in(&host_task.arena, value_list());
	host_task.scope = scope_in(&host_task.arena, play_run->run, play_run, task_run->task,
	                           host_task.host, &item_run.error);
	if (host_task.scope)
		run_in_scope(&host_task, &item_run, started);
	else
		run_stop(play_run->run, &item_run.error);
	arena_free(&item_run.arena);
	arena_free(&host_task.arena);
	secret_flow_swap(outer_secrets);
	secret_flow_free(&secrets);
}
