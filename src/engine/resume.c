#include "engine/resume.h"

#include "engine/handlers.h"
#include "engine/identity.h"
#include "engine/recording.h"
#include "engine/resume_log.h"
#include "engine/task_input.h"
#include "engine/withheld.h"
#include "record/values.h"

#define NO_STEP SIZE_MAX

static const struct resume_log *resumed_of(const struct run *run)
{
	return recording_is_on(run) ? run->options.recording->resumed : NULL;
}

static const struct entry *step_at(const struct host_log *log, size_t index)
{
	return index < log->steps.len ? log->steps.items[index] : NULL;
}

bool resume_is_behind(const struct host *host)
{
	const struct host_log *log = host->state->progress.log;

	return log && (log->next < log->steps.len || log->is_whole);
}

bool resume_all_are_behind(const struct vec *hosts)
{
	VEC_EACH (const struct host, host, hosts) {
		if (!resume_is_behind(host))
			return false;
	}
	return true;
}

bool resume_has_gathered(const struct host *host)
{
	const struct entry *first = step_at(host->state->progress.log, 0);

	return first && first->flags & ENTRY_GATHERS;
}

/* Such a host is left alone, whatever has been edited for the sake of those that stopped. */
static bool has_finished(const struct play_run *play_run, struct host *host)
{
	return host->state->progress.log->is_whole &&
	       resume_log_outran_others(resumed_of(play_run->run), play_run->number,
	                                identity_of_host(play_run->run, host));
}

static void refuse(struct run *run, const struct host *host, struct loc loc, const char *what)
{
	struct error error;

	error_format(&error, ERROR_GENERAL, loc, "cannot resume: %s since %s passed this place",
	             what, host ? host->name : "the run");
	error_hint(&error, "undo that, or play without --resume");
	run_stop(run, &error);
}

/* The tasks that are left would take a default in its place. */
static void require_extra_vars(struct run *run, struct str names)
{
	for (struct value *name; (name = values_take(&names, NULL)); value_release(name)) {
		struct error error;

		if (run_has_extra_var(run, name))
			continue;
		error_format(&error, ERROR_GENERAL, NO_LOC,
		             "cannot resume: the run that stopped had the extra variable '%s'",
		             value_c(name));
		error_hint(&error, "give it again with -e");
		run_stop(run, &error);
	}
}

void resume_begin_batch(struct play_run *play_run)
{
	struct run *run = play_run->run;
	const struct resume_log *resumed = resumed_of(run);

	if (!resumed)
		return;

	const struct entry *play = resume_log_play(resumed, play_run->number);

	if (play && play->task != identity_of_play(play_run->play))
		refuse(run, NULL, play_run->play->root->loc, "the plays have changed");
	if (play)
		require_extra_vars(run, play->data);
	VEC_EACH (struct host, host, &play_run->batch) {
		uint64_t id = identity_of_host(run, host);

		if (resume_log_has_other_address(resumed, play_run->number, str_c(host->name), id))
			refuse(run, host, play_run->play->root->loc,
			       "the host's address or port has changed");
		host->state->progress.log = resume_log_host(resumed, play_run->number, id);
	}
}

void resume_end_batch(struct play_run *play_run, struct host *host)
{
	const struct host_state *state = host->state;
	const struct host_log *log = state->progress.log;

	if (log && log->next < log->steps.len && !state->has_failed && !state->is_unreachable &&
	    !play_run->batch_ended && !has_finished(play_run, host))
		refuse(play_run->run, host, play_run->play->root->loc,
		       "the play's tasks have changed");
}

static bool is_task(const struct entry *step)
{
	return step && step->kind != ENTRY_NOTIFY;
}

/* The index of the step that stands for this task, or NO_STEP. */
static size_t find_step(struct task_run *task_run, struct host *host)
{
	const struct play_run *play_run = task_run->flow.play_run;
	const struct task_identity *identity = identity_of_task(task_run);
	const struct host_log *log = host->state->progress.log;
	const struct entry *step = step_at(log, log->next);
	bool has_name = is_task(step) && step->name == identity->name;

	/* What an include brings is compared task by task. */
	if (has_name && (step->task == identity->whole || task_is_include(task_run->task) ||
	                 resume_log_stopped_at(resumed_of(play_run->run), step->task)))
		return log->next;
	if (!has_finished(play_run, host))
		return NO_STEP;
	for (size_t at = log->next; (step = step_at(log, at)); at++) {
		if (is_task(step) && step->task == identity->whole)
			return at;
	}
	return has_name ? log->next : NO_STEP;
}

size_t resume_choose_host(struct task_run *task_run)
{
	size_t first_due = SIZE_MAX;

	if (!resumed_of(task_run->flow.play_run->run))
		return 0;
	VEC_EACH (struct host, host, task_run->hosts) {
		if (!resume_is_behind(host))
			first_due = first_due < host_index ? first_due : host_index;
		else if (find_step(task_run, host) != NO_STEP)
			return host_index;
	}
	return first_due == SIZE_MAX ? 0 : first_due;
}

static struct value *take_value(struct host_task *host_task, struct str *data)
{
	const struct task_run *task_run = host_task->task_run;
	struct value *stand_in =
		withheld_new(host_task->scope->run, task_run->name, task_run->task->loc);
	struct value *value = value_in(&host_task->arena, values_take(data, stand_in));

	withheld_guard_members(value);
	value_release(stand_in);
	return value;
}

static void restore_outcome(struct item_run *item_run, const struct entry *entry)
{
	map_set(item_run->result, "changed", value_bool(entry->flags & ENTRY_CHANGED));
	if (entry->flags & ENTRY_SKIPPED)
		map_set(item_run->result, "skipped", value_bool(true));
	if (entry->flags & ENTRY_FAILED)
		map_set(item_run->result, "failed", value_bool(true));
	if (entry->flags & ENTRY_UNREACHABLE)
		map_set(item_run->result, "unreachable", value_bool(true));
	item_run->overrides_failed = !(entry->flags & ENTRY_FAILED);
	item_run->is_ignored = entry->flags & ENTRY_IGNORED;
	item_run->replayed = entry;
}

/* Adds to `names` those that `data` goes on with. */
static void take_names(struct play_run *play_run, struct str *data, struct value *names)
{
	struct value *identities = values_take(data, NULL);

	LIST_EACH (identity, identities) {
		const char *name = handlers_find_name(play_run, values_number(identity));

		if (name && !list_has_string(names, str_c(name)))
			list_push(names, value_cstring(name));
	}
	value_release(identities);
}

static void restore_facts(struct host_task *host_task, struct str data)
{
	for (const struct value *kind; value_is(kind = take_value(host_task, &data), V_INT);) {
		const struct value *delegate = take_value(host_task, &data);
		struct new_facts *new_facts = ARENA_NEW(&host_task->arena, struct new_facts);

		*new_facts = (struct new_facts){
			take_value(host_task, &data),
			kind->integer == FACTS_GATHERED ? 0 : MODULE_SETS_VARS,
			kind->integer == FACTS_SET_AND_CACHED,
			value_is(delegate, V_STRING)
				? inventory_delegate(host_task->scope->run->inventory,
			                             delegate->string)
				: NULL,
			.is_replayed = true,
		};
		/* If not even their names are known, any later task might miss one. */
		if (value_is(new_facts->facts, V_VIEW))
			withheld_refuse(new_facts->facts);
		vec_push(host_task->all_new_facts, new_facts);
	}
}

/* Why the recorded step no longer stands for the task, or NULL. */
static const char *find_change(struct host_task *host_task, const struct entry *step)
{
	const struct task_run *task_run = host_task->task_run;

	if (step->kind == ENTRY_TASK && step->flags & ENTRY_FAILED &&
	    !(step->flags & ENTRY_IGNORED) && !task_run->flow.rescuable)
		return "the task has lost its rescue";
	/* An owed handler has seen other results: see owed_show_changes(). */
	if (task_run->task->is_handler && host_task->host->state->progress.log->was_owed)
		return NULL;
	if (task_input_differs(host_task, step) &&
	    !has_finished(task_run->flow.play_run, host_task->host) &&
	    !resume_log_stopped_at(resumed_of(host_task->scope->run), step->task))
		return "a variable or a file that this task uses has changed";
	return NULL;
}

enum replay resume_task(struct host_task *host_task, struct item_run *item_run)
{
	struct task_run *task_run = host_task->task_run;
	struct play_run *play_run = task_run->flow.play_run;
	struct host *host = host_task->host;
	struct host_progress *progress = &host->state->progress;

	progress->replayed_time = 0;
	if (!resume_is_behind(host))
		return REPLAY_NONE;

	size_t at = find_step(task_run, host);
	const struct entry *step = step_at(progress->log, at);

	if (!step && (has_finished(play_run, host) || host->state->has_failed))
		return REPLAY_NOTHING;

	const char *change = step ? find_change(host_task, step) : "the tasks have changed";

	if (change) {
		refuse(play_run->run, host, task_run->task->loc, change);
		return REPLAY_NOTHING;
	}
	progress->log->next = at + 1;
	progress->replayed_time = step->time;
	if (task_run->identity.is_evaluated_again &&
	    !(step->flags & (ENTRY_FAILED | ENTRY_UNREACHABLE)))
		return REPLAY_EVALUATE;

	struct str data = step->data;
	const struct value *registered = take_value(host_task, &data);

	restore_outcome(item_run, step);
	item_run->registered = value_is_nothing(registered) ? NULL : registered;
	take_names(play_run, &data, host_task->notify);
	restore_facts(host_task, data);
	return REPLAY_RESULT;
}

static const struct entry *take_item(struct host_task *host_task, struct vec *items, size_t index)
{
	const struct value *item = map_next(host_task->loop_vars, NULL)->value;
	uint64_t arguments = identity_of_task(host_task->task_run)->arguments;
	uint64_t by_value = identity_of_item(item, index, false);
	uint64_t by_index = identity_of_item(item, index, true);

	VEC_EACH (const struct entry, entry, items) {
		if (entry->task != arguments ||
		    (entry->name != by_value && entry->name != by_index))
			continue;
		vec_remove_at(items, entry_index);
		return entry;
	}
	return NULL;
}

bool resume_item(struct host_task *host_task, struct item_run *item_run, struct item_run *total,
                 size_t index)
{
	struct host_log *log = host_task->host->state->progress.log;
	const struct entry *entry = log && log->items.len && !host_task->is_replayed
	                                    ? take_item(host_task, &log->items, index)
	                                    : NULL;

	if (!entry || task_input_differs(host_task, entry))
		return false;

	struct str data = entry->data;
	const struct value *results = take_value(host_task, &data);

	map_update(item_run->result, list_at(results, 0));
	restore_outcome(item_run, entry);
	if (value_is(results, V_VIEW))
		total->registered = results;
	take_names(host_task->task_run->flow.play_run, &data, host_task->notify);
	return true;
}

void resume_end_loop(struct host_task *host_task)
{
	struct host_log *log = host_task->host->state->progress.log;

	for (size_t i = log && !host_task->is_replayed ? log->items.len : 0; i-- > 0;) {
		const struct entry *entry = log->items.items[i];

		if (entry->task == identity_of_task(host_task->task_run)->arguments)
			vec_remove_at(&log->items, i);
	}
}

struct value *resume_owed(struct play_run *play_run, struct host *host)
{
	struct host_log *log = host->state->progress.log;
	const struct entry *step = log ? step_at(log, log->next) : NULL;

	if (!step || step->kind != ENTRY_NOTIFY || step->input != host->state->progress.flush)
		return NULL;

	struct value *names = value_list();

	log->next++;
	log->was_owed = true;
	take_names(play_run, &(struct str){ step->data.ptr, step->data.len }, names);
	return names;
}
