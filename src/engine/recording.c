#include "engine/recording.h"

#include "base/encrypted.h"
#include "base/path.h"
#include "base/runlock.h"
#include "base/secret.h"
#include "engine/identity.h"
#include "engine/owed.h"
#include "engine/resume_log.h"
#include "engine/task_input.h"
#include "record/journal.h"
#include "record/likely_secret.h"
#include "record/values.h"

/* Longer text is a document, of which a task would copy only parts. */
#define MAX_COPIED_SECRET 4096

bool recording_is_on(const struct run *run)
{
	return run->options.recording && !run->options.check;
}

/* So that no copy of it is stored either. */
static void withhold_copies(const struct value *text)
{
	if (value_str(text).len <= MAX_COPIED_SECRET && !template_is_template(text))
		secret_add_unmasked(value_str(text));
}

void recording_notice_variable(const struct run *run, struct str name, const struct value *value)
{
	if (value_is(value, V_STRING) && recording_is_on(run) && likely_secret_name(name))
		withhold_copies(value);
}

/* A new list for an ENTRY_PLAY, or NULL. */
static struct value *extra_names(const struct run *run)
{
	struct value *names = NULL;

	LIST_EACH (variables, run->options.extra_vars) {
		MAP_EACH (variable, variables) {
			if (!names)
				names = value_list();
			list_push(names, value_string(value_str(variable->key)));
		}
	}
	return names;
}

void recording_begin_play(struct play_run *play_run)
{
	struct recording *recording = play_run->run->options.recording;

	if (!recording_is_on(play_run->run))
		return;
	play_run->number = ++recording->plays;
	if (!recording->resumed || !resume_log_play(recording->resumed, play_run->number))
		journal_add_values(&(struct entry){ ENTRY_PLAY, .position = play_run->number,
		                                    .task = identity_of_play(play_run->play) },
		                   extra_names(play_run->run));
}

static struct entry entry_for(struct play_run *play_run, struct host *host, enum entry_kind kind)
{
	return (struct entry){ kind, host->state->has_failed ? ENTRY_AFTER_FAILURE : 0,
		               play_run->number, identity_of_host(play_run->run, host) };
}

void recording_end_play(struct play_run *play_run, struct host *host)
{
	const struct host_state *state = host->state;

	if (!recording_is_on(play_run->run) || play_run->run->is_stopped || state->has_failed ||
	    state->is_unreachable || (state->progress.log && state->progress.log->is_whole))
		return;

	struct entry entry = entry_for(play_run, host, ENTRY_PLAY_END);

	journal_add(&entry);
}

static void add_names(struct value *data, const struct value *names)
{
	struct value *identities = list_len(names) ? value_list() : value_null();

	LIST_EACH (name, names)
		list_push(identities, value_int((int64_t)identity_of_handler(name->string)));
	list_push(data, identities);
}

void recording_add_notify(struct play_run *play_run, struct host *host, const struct value *names)
{
	if (!recording_is_on(play_run->run))
		return;

	struct entry entry = entry_for(play_run, host, ENTRY_NOTIFY);
	struct value *data = value_list();

	add_names(data, names);
	entry.input = host->state->progress.flush;
	journal_add_values(&entry, data);
}

void recording_before_effect(void *argument)
{
	struct host_task *host_task = argument;
	bool owes = false;

	host_task->item_run->has_acted = true;
	if (list_len(host_task->notify)) {
		runlock_acquire();
		owes = owed_expect(host_task);
		runlock_release();
	}
	/* After this, the tasks before it might no longer find what they found. */
	(owes ? journal_commit : journal_flush)();
}

static void describe(struct entry *entry, struct arena *arena, const struct task_run *task_run,
                     const struct host *host)
{
	struct loc loc = task_run->task->loc;

	entry->host_name = str_c(host->name);
	entry->title = encrypted_has(loc.file) ? STR("(encrypted)") : str_c(task_run->shown.name);
	if (loc.file)
		entry->place = str_c(
			arena_printf(arena, "%s:%u", path_on_caller(loc.file), (unsigned)loc.line));
}

static unsigned flags_of(const struct item_run *item_run, enum outcome outcome)
{
	bool is_changed =
		outcome == OUTCOME_CHANGED ||
		(outcome != OUTCOME_OK && value_truthy(map_get(item_run->result, "changed")));

	return (is_changed ? ENTRY_CHANGED : 0) | (outcome == OUTCOME_SKIPPED ? ENTRY_SKIPPED : 0) |
	       (outcome == OUTCOME_FAILED ? ENTRY_FAILED : 0) |
	       (outcome == OUTCOME_UNREACHABLE ? ENTRY_UNREACHABLE : 0) |
	       (item_run->is_ignored ? ENTRY_IGNORED : 0);
}

static bool is_hidden(const struct host_task *host_task, const struct item_run *item_run)
{
	const struct task *task = host_task->task_run->task;

	return item_run->no_log || encrypted_has(task->loc.file) ||
	       likely_secret_name(value_str(task->keywords[K_REGISTER]));
}

/* Under no_log only the names are kept, and what tells how the task ended. */
static void add_map(struct value *data, const struct value *map, bool no_log, const char *shown)
{
	struct value *hidden = no_log && value_is(map, V_MAP) ? value_map() : NULL;

	MAP_EACH (entry, hidden ? map : NULL) {
		struct str key = value_str(entry->key);

		if (value_is(entry->value, V_STRING) &&
		    (!*shown || str_in_words(key, "stdout,content")))
			withhold_copies(entry->value);
		map_set_key(hidden, value_retain(entry->key),
		            str_in_words(key, shown) ? value_retain(entry->value)
		                                     : values_withheld());
	}
	list_push(data, hidden ? hidden : map ? value_retain(map) : value_null());
}

static void add_facts(struct value *data, const struct new_facts *new_facts, bool no_log)
{
	enum facts_kind kind = !(new_facts->module_flags & MODULE_SETS_VARS) ? FACTS_GATHERED
	                       : new_facts->also_facts                       ? FACTS_SET_AND_CACHED
	                                                                     : FACTS_SET;

	list_push(data, value_int(kind));
	list_push(data, value_cstring(new_facts->host ? new_facts->host->name : NULL));
	add_map(data, new_facts->facts, no_log, "");
}

/* A new list, or NULL. */
static struct value *task_data(struct host_task *host_task, const struct item_run *item_run,
                               enum outcome outcome)
{
	const struct task_run *task_run = host_task->task_run;
	bool is_read = task_run->task->keywords[K_REGISTER] ||
	               (outcome == OUTCOME_FAILED && task_run->flow.rescuable);
	bool notifies = outcome == OUTCOME_CHANGED && list_len(host_task->notify);

	if ((!is_read && !notifies && !host_task->all_new_facts->len) ||
	    (task_run->identity.is_evaluated_again && outcome < OUTCOME_FAILED))
		return NULL;

	struct value *data = value_list();

	add_map(data, is_read ? item_run_registered(item_run) : NULL,
	        is_hidden(host_task, item_run), "changed,failed,skipped,rc");
	add_names(data, host_task->notify);
	VEC_EACH (const struct new_facts, new_facts, host_task->all_new_facts) {
		if (outcome <= OUTCOME_CHANGED)
			add_facts(data, new_facts, is_hidden(host_task, item_run));
	}
	return data;
}

static struct entry entry_for_task(struct task_run *task_run, struct host *host, bool stops)
{
	struct entry entry =
		entry_for(task_run->flow.play_run, host, stops ? ENTRY_STOP : ENTRY_TASK);
	const struct task_identity *identity = identity_of_task(task_run);

	entry.flags |= task_run->task == task_run->task->play->facts ? ENTRY_GATHERS : 0;
	entry.task = identity->whole;
	entry.name = identity->name;
	entry.time = entry_time();
	return entry;
}

void recording_add_task(struct host_task *host_task, const struct item_run *item_run)
{
	struct task_run *task_run = host_task->task_run;
	struct run *run = task_run->flow.play_run->run;

	if (!recording_is_on(run))
		return;

	enum outcome outcome = item_run_outcome(item_run);
	bool stops = outcome >= OUTCOME_FAILED &&
	             (run_is_stopped(run) || item_run_is_fatal(host_task, item_run));
	struct entry entry = entry_for_task(task_run, host_task->host, stops);

	owed_decide(host_task, item_run);
	entry.flags |= flags_of(item_run, outcome);
	/* group_by and its like change no host. */
	if (task_run->identity.is_evaluated_again)
		entry.flags &= ~(unsigned)ENTRY_CHANGED;
	entry.input = task_run->task->keywords[K_LOOP] ? host_task->loop_input
	                                               : task_input_used(host_task, item_run);
	if (entry_is_history(&entry))
		describe(&entry, &host_task->arena, task_run, host_task->host);
	journal_add_values(&entry, task_data(host_task, item_run, outcome));
	/* A task that only looked may be repeated after a kill. */
	if (item_run->has_acted || stops ||
	    (outcome == OUTCOME_CHANGED && list_len(host_task->notify)))
		journal_flush();
}

static void add_item(struct host_task *host_task, const struct item_run *item_run, size_t index,
                     uint64_t input)
{
	struct task_run *task_run = host_task->task_run;
	const struct value *item = map_next(host_task->loop_vars, NULL)->value;
	struct entry entry = entry_for(task_run->flow.play_run, host_task->host, ENTRY_ITEM);
	struct value *results = value_list(), *data = value_list();

	entry.flags |= flags_of(item_run, item_run_outcome(item_run));
	entry.task = identity_of_task(task_run)->arguments;
	entry.name = identity_of_item(item, index,
	                              is_hidden(host_task, item_run) || values_hold_secret(item));
	entry.input = input;
	entry.time = entry_time();
	if (task_run->task->keywords[K_REGISTER])
		list_push(results, is_hidden(host_task, item_run) ? values_withheld()
		                                                  : value_retain(item_run->result));
	list_push(data, results);
	add_names(data, host_task->notify);
	journal_add_values(&entry, data);
	journal_flush();
}

void recording_add_item(struct host_task *host_task, const struct item_run *item_run, size_t index)
{
	struct run *run = host_task->scope->run;

	if (!recording_is_on(run) || host_task->is_replayed)
		return;

	uint64_t input = item_run->replayed ? item_run->replayed->input
	                                    : task_input_used(host_task, item_run);

	host_task->loop_input = task_input_extended(host_task->loop_input, input);
	/* The others run again. Facts count only once their loop has ended. */
	if (item_run->has_acted && !item_run->new_facts.facts &&
	    (item_run_outcome(item_run) < OUTCOME_FAILED ||
	     (item_run->is_ignored && !run_is_stopped(run))))
		add_item(host_task, item_run, index, input);
}

void recording_add_failure(struct task_run *task_run, struct host *host)
{
	struct arena arena = { 0 };

	if (!recording_is_on(task_run->flow.play_run->run) || task_run->flow.rescuable)
		return;

	struct entry entry = entry_for_task(task_run, host, true);

	entry.flags |= ENTRY_FAILED;
	describe(&entry, &arena, task_run, host);
	journal_add(&entry);
	arena_free(&arena);
}
