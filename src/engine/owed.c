#include "engine/owed.h"

#include "base/path.h"
#include "base/warning.h"
#include "engine/flow.h"
#include "engine/handlers.h"
#include "engine/identity.h"
#include "engine/recording.h"
#include "engine/resume.h"
#include "record/digest.h"
#include "record/journal.h"

#define HOSTS_NAMED 5

struct debt {
	struct entry entry;
	const char *name;  /* that it notifies; NULL until the play is known to have it */
	bool is_expected;  /* its task is running */
	bool is_inherited; /* from an earlier run */
};

/* One file of plays. */
struct owing_playbook {
	struct str name;     /* in the record */
	struct table *debts; /* by host: a vec of those that no play has taken yet */
};

static struct owing_playbook *playbook_of(struct run *run, const struct play *play)
{
	const char *file = play->root->loc.file ? play->root->loc.file : "";
	struct owing_playbook *playbook = table_get(&run->owing_playbooks, str_c(file));
	struct str entries;

	if (playbook)
		return playbook;
	playbook = ARENA_NEW(&run->arena, struct owing_playbook);
	table_put(&run->owing_playbooks, str_c(file), playbook);
	/* Standard input has only its directory. */
	playbook->name =
		journal_owed(&run->arena, path_join(&run->arena, play->directory, file), &entries);
	playbook->debts = arena_table(&run->arena);
	for (struct entry entry; entry_take(&entries, &entry);) {
		struct debt *debt = ARENA_NEW(&run->arena, struct debt);
		struct vec *debts = table_get(playbook->debts, NUMBER_KEY(entry.host));

		if (!debts)
			table_put(playbook->debts, NUMBER_KEY(entry.host),
			          debts = arena_vec(&run->arena));
		*debt = (struct debt){ entry, .is_inherited = true };
		vec_push(debts, debt);
	}
	return playbook;
}

static const struct value *title_of(const struct play *play)
{
	const struct value *const *keywords = play->root->keywords;

	return keywords[K_NAME] ? keywords[K_NAME] : keywords[K_HOSTS];
}

static bool share_a_file(const struct play *a, const struct play *b)
{
	return str_eq(str_c(a->root->loc.file), str_c(b->root->loc.file));
}

/* A play's line may change, so it goes by its name, and by how many before it have that name. */
static uint64_t id_of(const struct run *run, const struct play *play)
{
	uint64_t id = digest_of_value(0, title_of(play));

	VEC_EACH (const struct play, other, run->plays) {
		if (other == play)
			break;
		id += value_equal(title_of(other), title_of(play)) && share_a_file(other, play);
	}
	return id;
}

static bool has_play(const struct play_run *play_run, uint64_t id)
{
	VEC_EACH (const struct play, play, play_run->run->plays) {
		if (share_a_file(play, play_run->play) && id_of(play_run->run, play) == id)
			return true;
	}
	return false;
}

static void erase(const struct run *run, const struct debt *debt)
{
	struct entry entry = debt->entry;

	entry.kind = ENTRY_CLEAR;
	if (recording_is_on(run))
		journal_add(&entry);
}

static const char *name_of(struct play_run *play_run, struct debt *debt)
{
	if (!debt->name)
		debt->name = handlers_find_name(play_run, debt->entry.name);
	return debt->name;
}

static bool has_debt(const struct host *host, uint64_t name, struct str registered,
                     bool is_inherited)
{
	VEC_EACH (const struct debt, debt, &host->state->progress.debts) {
		if (debt->is_inherited == is_inherited && debt->entry.name == name &&
		    str_eq(debt->entry.data, registered))
			return true;
	}
	return false;
}

/* Whether it is from an earlier run, and the host's next flush is to run it. */
static bool is_due(struct play_run *play_run, const struct host *host, struct debt *debt)
{
	return debt->is_inherited && debt->entry.position <= host->state->progress.flush &&
	       name_of(play_run, debt);
}

static void warn_of_debt(const struct host *host, const struct debt *debt, struct loc loc,
                         const char *reason)
{
	struct error warning;

	error_format(&warning, ERROR_GENERAL, loc, "the handler '%.*s' is still owed on %s, but %s",
	             STR_FMT(debt->entry.title), host->name, reason);
	error_hint(&warning,
	           "it stays owed; if no later run will reach it, do its work another way, "
	           "and play once with --forget-handlers");
	warn_error(&warning);
}

/* Appends the host to those in `by_name` that are owed each handler. */
static void inherit(struct play_run *play_run, struct host *host, struct vec *debts,
                    struct value *by_name)
{
	struct run *run = play_run->run;
	uint64_t play = id_of(run, play_run->play);

	for (size_t i = 0; i < debts->len;) {
		struct debt *debt = debts->items[i];
		struct str name = debt->entry.title;

		/* If its play has been renamed, the first that has the handler takes it. */
		if (debt->entry.task != play && !run->options.recording->forgets_handlers &&
		    (has_play(play_run, debt->entry.task) || !name_of(play_run, debt))) {
			i++;
			continue;
		}
		vec_remove_at(debts, i);
		if (run->options.recording->forgets_handlers ||
		    has_debt(host, debt->entry.name, debt->entry.data, true)) {
			erase(run, debt);
			continue;
		}
		vec_push(&host->state->progress.debts, debt);
		if (!map_get_str(by_name, name))
			map_set_str(by_name, name, value_list());

		struct value *hosts = map_get_str(by_name, name);

		if (!list_len(hosts) ||
		    !str_is(value_str(list_at(hosts, list_len(hosts) - 1)), host->name))
			list_push(hosts, value_cstring(host->name));
	}
}

static void announce(const struct value *name, const struct value *hosts)
{
	struct buf names = { 0 };

	for (size_t i = 0; i < list_len(hosts) && i < HOSTS_NAMED; i++)
		buf_printf(&names, "%s%s", i ? ", " : "", value_c(list_at(hosts, i)));
	if (list_len(hosts) > HOSTS_NAMED)
		buf_printf(&names, " and %zu more", list_len(hosts) - HOSTS_NAMED);
	warn_at(NO_LOC,
	        "the handler '%s' is still owed on %s, so this play notifies it "
	        "(--forget-handlers drops it)",
	        value_c(name), buf_c(&names));
	buf_free(&names);
}

/* NULL if there are none. */
static struct vec *untaken_debts(struct run *run, const struct play *play, struct host *host)
{
	const struct recording *recording = run->options.recording;
	const struct table *debts =
		recording && recording->has_debts ? playbook_of(run, play)->debts : NULL;

	if (!debts || debts->len == 0)
		return NULL;

	uint64_t id = identity_of_host(run, host);

	return table_get(debts, NUMBER_KEY(id));
}

void owed_begin_batch(struct play_run *play_run)
{
	struct value *by_name = value_map();

	VEC_EACH (struct host, host, &play_run->batch) {
		struct vec *debts = untaken_debts(play_run->run, play_run->play, host);

		if (debts && host_is_active(host))
			inherit(play_run, host, debts, by_name);
	}
	MAP_EACH (entry, by_name)
		announce(entry->key, entry->value);
	value_release(by_name);
}

void owed_end_batch(struct play_run *play_run, struct host *host)
{
	if (!host_is_active(host) || play_run->batch_ended || play_run->run->is_stopped)
		return;
	VEC_EACH (struct debt, debt, &host->state->progress.debts) {
		/* Left are rescued failures, and what a handler has notified that stands after it.
		 */
		if (!debt->is_inherited)
			erase(play_run->run, debt);
		else if (!name_of(play_run, debt))
			warn_of_debt(host, debt, play_run->play->root->loc,
			             "this play has no such handler");
	}
}

void owed_end_plays(struct run *run)
{
	VEC_EACH (const struct play, play, run->plays) {
		VEC_EACH (struct host, host, &run->hosts) {
			struct vec *debts = untaken_debts(run, play, host);

			if (!debts || host->state->has_failed || host->state->is_unreachable)
				continue;
			VEC_EACH (const struct debt, debt, debts) {
				if (run->options.recording->forgets_handlers)
					erase(run, debt);
				else
					warn_of_debt(host, debt, NO_LOC,
					             "no play that the host took part in has it");
			}
			debts->len = 0;
		}
	}
}

bool owed_expect(struct host_task *host_task)
{
	struct play_run *play_run = host_task->task_run->flow.play_run;
	struct host *host = host_task->host;
	struct host_progress *progress = &host->state->progress;
	struct str registered = value_str(host_task->task_run->task->keywords[K_REGISTER]);
	size_t before = progress->debts.len;

	LIST_EACH (name, host_task->notify) {
		if (has_debt(host, identity_of_handler(name->string), registered, false))
			continue;

		struct debt *debt = ARENA_NEW(play_run->arena, struct debt);

		debt->is_expected = true;
		debt->name = arena_dup(play_run->arena, name->string);
		debt->entry = (struct entry){
			ENTRY_OWE,
			.position = progress->flush,
			.host = identity_of_host(play_run->run, host),
			.task = id_of(play_run->run, play_run->play),
			.name = identity_of_handler(name->string),
			.time = entry_time(),
			.host_name = str_c(host->name),
			.title = str_c(debt->name),
			.place = playbook_of(play_run->run, play_run->play)->name,
			.data = str_c(arena_dup(play_run->arena, registered)),
		};
		vec_push(&progress->debts, debt);
		journal_add(&debt->entry);
	}
	return progress->debts.len > before;
}

/* A task that fails notifies nobody, yet a second run may find its work done. */
static bool may_have_changed(const struct host_task *host_task, const struct item_run *item_run)
{
	enum outcome outcome = item_run_outcome(item_run);

	if (outcome < OUTCOME_FAILED)
		return outcome == OUTCOME_CHANGED;
	if (run_is_stopped(host_task->scope->run))
		return true;
	return !item_run->is_ignored &&
	       ((outcome == OUTCOME_UNREACHABLE && item_run->round_trips) ||
	        map_get(item_run->result, "timedout") ||
	        value_truthy(map_get(item_run->result, "changed")));
}

/* A handler that was only checked stays owed. One that was skipped does not, so that is said. */
static void decide_for_handler(struct host_task *host_task, const struct item_run *item_run)
{
	const struct task_run *task_run = host_task->task_run;
	struct play_run *play_run = task_run->flow.play_run;
	struct host *host = host_task->host;
	struct vec *debts = &host->state->progress.debts;

	for (size_t i = debts->len; i-- > 0;) {
		struct debt *debt = debts->items[i];

		if (!is_due(play_run, host, debt) ||
		    !handlers_name_notifies(play_run, str_c(debt->name), task_run->task))
			continue;
		if (task_run->shown.check_mode)
			vec_remove_at(debts, i);
		else if (item_run_outcome(item_run) == OUTCOME_SKIPPED)
			warn_at(task_run->task->loc,
			        "the handler '%s' was owed on %s, but is skipped and no longer "
			        "owed; "
			        "if it depends on a change of the earlier run, do its work another "
			        "way",
			        task_run->name, host->name);
	}
}

void owed_decide(struct host_task *host_task, const struct item_run *item_run)
{
	struct vec *debts = &host_task->host->state->progress.debts;

	if (host_task->task_run->task->is_handler)
		decide_for_handler(host_task, item_run);
	if (!list_len(host_task->notify))
		return;
	/* changed_when may notify without any action. */
	if (item_run_outcome(item_run) == OUTCOME_CHANGED)
		owed_expect(host_task);
	for (size_t i = debts->len; i-- > 0;) {
		struct debt *debt = debts->items[i];

		if (debt->is_expected && !may_have_changed(host_task, item_run)) {
			erase(host_task->scope->run, debt);
			vec_remove_at(debts, i);
		}
		debt->is_expected = false;
	}
}

/* A new list, or NULL. */
static struct value *names_due(struct play_run *play_run, struct host *host)
{
	const struct host_progress *progress = &host->state->progress;
	struct value *names = NULL;

	VEC_EACH (struct debt, debt, &progress->debts) {
		if (!is_due(play_run, host, debt))
			continue;
		if (!names)
			names = value_list();
		list_push(names, value_cstring(debt->name));
	}
	if (names)
		recording_add_notify(play_run, host, names);
	return names;
}

void owed_notify(struct play_run *play_run, struct host *host)
{
	if (!host_is_active(host) || run_awaits_start(play_run->run) || play_run->run->is_stopped)
		return;

	struct value *names =
		resume_is_behind(host) ? resume_owed(play_run, host) : names_due(play_run, host);

	handlers_notify(play_run, host, names);
	value_release(names);
}

void owed_show_changes(struct host_task *host_task)
{
	struct host *host = host_task->host;

	if (!host_task->task_run->task->is_handler || resume_is_behind(host))
		return;
	VEC_EACH (struct debt, debt, &host->state->progress.debts) {
		struct str name = debt->entry.data;
		const struct value *now = map_get_str(host->state->set_vars, name);

		if (!name.len || (now && now->type != V_MAP) ||
		    !is_due(host_task->task_run->flow.play_run, host, debt))
			continue;

		struct value *result = value_map();

		map_update(result, now);
		map_set(result, "changed", value_bool(true));
		scope_overlay(host_task->scope, name, result);
	}
}

void owed_clear(struct flow flow, const struct handler *handler, const struct vec *hosts)
{
	struct play_run *play_run = flow.play_run;

	if (!hosts->len || !play_run->run->options.recording || flow_is_over(flow))
		return;
	VEC_EACH (struct host, host, hosts) {
		struct host_progress *progress = &host->state->progress;

		if (host->state->is_unreachable || (progress->is_failing && !flow.rescuable))
			continue;
		for (size_t i = progress->debts.len; i-- > 0;) {
			struct debt *debt = progress->debts.items[i];

			if (debt->entry.position > progress->flush || !name_of(play_run, debt) ||
			    (progress->replayed_time &&
			     progress->replayed_time < debt->entry.time) ||
			    !handlers_is_last(play_run, host, str_c(debt->name), handler))
				continue;
			/* The rescue deals with it, unless the host then fails after all. */
			if (progress->is_failing) {
				debt->is_inherited = false;
				continue;
			}
			erase(play_run->run, debt);
			vec_remove_at(&progress->debts, i);
		}
	}
	journal_flush();
}
