#include "engine/recording.h"

#include "base/convert.h"
#include "base/encrypted.h"
#include "base/path.h"
#include "base/runlock.h"
#include "engine/owed.h"
#include "record/digest.h"
#include "record/journal.h"

bool recording_is_on(const struct run *run)
{
	return run->options.recording && !run->options.check;
}

static uint64_t digest_address(struct run *run, struct host *host, const struct value *written,
                               uint64_t digest)
{
	struct arena arena = { 0 };
	struct error ignored;
	struct scope *scope = template_is_template(written)
	                              ? scope_in(&arena, run, NULL, NULL, host, &ignored)
	                              : NULL;
	const struct value *rendered = NULL;

	if (scope) {
		scope->context.forbids_lookups = true;
		rendered = scope_render(scope, &arena, written, &ignored);
	}
	digest = digest_of_text(digest, str_c(value_text(&arena, rendered ? rendered : written)));
	arena_free(&arena);
	return digest;
}

uint64_t recording_host(struct run *run, struct host *host)
{
	const struct str names[] = { STR("ansible_host"), STR("ansible_ssh_host"),
		                     STR("ansible_port"), STR("ansible_ssh_port") };
	struct error ignored;

	if (host->state->record_id)
		return host->state->record_id;

	const struct vec *layers = inventory_layers(run->inventory, host, &ignored);
	uint64_t digest = digest_of_text(0, str_c(host->name));

	for (size_t i = 0; layers && i < COUNT_OF(names); i++) {
		const struct value *value = NULL;

		for (size_t at = list_len(run->options.extra_vars); !value && at-- > 0;)
			value = map_get_str(list_at(run->options.extra_vars, at), names[i]);
		for (size_t at = layers->len; !value && at-- > 0;)
			value = map_get_str(((struct layer *)layers->items[at])->vars, names[i]);
		if (value)
			digest = digest_address(run, host, value, digest);
	}
	return host->state->record_id = digest | 1;
}

void recording_before_effect(void *argument)
{
	struct host_task *host_task = argument;
	bool owes = false;

	host_task->has_acted = true;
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

void recording_add_task(struct host_task *host_task, const struct item_run *item_run)
{
	struct task_run *task_run = host_task->task_run;
	struct run *run = task_run->flow.play_run->run;

	if (!recording_is_on(run))
		return;

	enum outcome outcome = item_run_outcome(item_run);
	bool stops = outcome >= OUTCOME_FAILED &&
	             (run_is_stopped(run) || item_run_is_fatal(host_task, item_run));
	struct entry entry = { stops ? ENTRY_STOP : ENTRY_TASK, flags_of(item_run, outcome) };

	owed_decide(host_task, item_run);
	if (entry_is_history(&entry)) {
		describe(&entry, &host_task->arena, task_run, host_task->host);
		journal_add(&entry);
	}
	if (host_task->has_acted || entry_is_history(&entry))
		journal_flush();
}
