/* loop, with_NAME and loop_control. */
#include "engine/host_task.h"

#include "base/clock.h"
#include "base/literal.h"
#include "base/names.h"
#include "base/runlock.h"
#include "base/warning.h"
#include "engine/planning.h"
#include "engine/recording.h"
#include "engine/resume.h"
#include "module_utils/params.h"

#include <stdlib.h>

struct loop {
	struct host_task *host_task;
	struct item_run *total;
	const struct value *control, *items;
	const struct value *name, *index_name, *pause, *extended, *with_all_items;
	struct value *results;  /* NULL if nobody will read them */
	struct value *readable; /* in a plan, the same as later tasks see them; or NULL */
	size_t begun, finished, skipped, failed, not_ignored;
	bool has_overridden_failure;
	struct vec held; /* the items from the first that deferred its wait, still to be reported */
};

struct item {
	struct item_run item_run;
	size_t index;
	const struct value *label;
	int64_t started;
};

/* Where with_first_found and with_fileglob look depends on the module. */
static const char *subdirectory_for(const struct task *task)
{
	struct str action = value_str(task->action);

	return str_contains(action, "template") ? "templates"
	       : str_contains(action, "var")    ? "vars"
	                                        : "files";
}

static const struct value *list_from_text(struct arena *arena, const struct value *text,
                                          struct loc loc)
{
	const struct value *list = str_has_prefix(text->string, "[")
	                                   ? value_in(arena, literal_parse(text->string))
	                                   : NULL;

	if (!value_is(list, V_LIST))
		return text;
	warn_deprecated(loc,
	                "this loop is text that looks like a list: have the template give a list");
	return list;
}

static const struct value *find_items(struct host_task *host_task, struct error *error)
{
	const struct task *task = host_task->task_run->task;
	const struct value *written = task->keywords[K_LOOP];
	const struct value *items =
		task->lookup ? value_in(&host_task->arena,
	                                template_lookup(&host_task->scope->context, task->lookup,
	                                                written, subdirectory_for(task), error))
			     : scope_render(host_task->scope, &host_task->arena, written, error);

	if (value_is(items, V_STRING) && template_is_template(written))
		items = list_from_text(&host_task->arena, items, written->loc);
	if (items && !value_is_sequence(items)) {
		error_format(error, ERROR_GENERAL, written->loc, LOOP_NEEDS_LIST,
		             value_type_name(items));
		error_hint(error, "%s",
		           items->type == V_MAP ? "use the dict2items filter"
		           : template_is_template(written)
		                   ? "a lookup gives a list when it is called as query()"
		                   : "name a variable in braces: \"{{ name }}\"");
		return NULL;
	}
	if (!items)
		error_place(error, written->loc);
	return items;
}

static bool read_control(struct loop *loop, const char *key, enum param_type type,
                         const struct value **out)
{
	struct host_task *host_task = loop->host_task;
	struct error *error = &loop->total->error;
	const struct value *written = map_get(loop->control, key);
	const struct value *value =
		written ? scope_render(host_task->scope, &host_task->arena, written, error) : NULL;

	if (!value || value->type == V_NULL || value->type == V_OMIT)
		return value || !written;
	*out = value_in(&host_task->arena, param_convert(type, value, error));
	if (!*out)
		return error_at(error, written->loc, "%s %s", key, error->message);
	return type != P_STR || variable_name_check(*out, error);
}

static struct value *extended_variable(const struct loop *loop, size_t index)
{
	struct value *map = value_map();
	int64_t length = (int64_t)list_len(loop->items), at = (int64_t)index;

	map_set(map, "index", value_int(at + 1));
	map_set(map, "index0", value_int(at));
	map_set(map, "first", value_bool(at == 0));
	map_set(map, "last", value_bool(at + 1 == length));
	map_set(map, "length", value_int(length));
	map_set(map, "revindex", value_int(length - at));
	map_set(map, "revindex0", value_int(length - at - 1));
	if (!loop->with_all_items || loop->with_all_items->boolean)
		map_set(map, "allitems", value_retain(loop->items));
	if (at + 1 < length)
		map_set(map, "nextitem", value_retain(list_at(loop->items, index + 1)));
	if (at > 0)
		map_set(map, "previtem", value_retain(list_at(loop->items, index - 1)));
	return map;
}

/* The item itself comes first. */
static struct value *item_variables(const struct loop *loop, size_t index)
{
	struct value *vars = value_map();

	map_set_key(vars, value_retain(loop->name), value_retain(list_at(loop->items, index)));
	map_set(vars, "ansible_loop_var", value_retain(loop->name));
	if (loop->index_name) {
		map_set_key(vars, value_retain(loop->index_name), value_int((int64_t)index));
		map_set(vars, "ansible_index_var", value_retain(loop->index_name));
	}
	if (value_truthy(loop->extended))
		map_set(vars, "ansible_loop", extended_variable(loop, index));
	return vars;
}

/* It is rendered after the item has run, so that it can show the result. */
static const struct value *label_of(struct loop *loop, struct item_run *item_run, size_t index)
{
	const struct value *written = map_get(loop->control, "label");
	struct error error;

	if (value_is_nothing(written))
		return list_at(loop->items, index);

	const struct value *label =
		scope_render(loop->host_task->scope, &item_run->arena, written, &error);

	if (!label && error.kind != ERROR_UNKNOWN && item_run_outcome(item_run) < OUTCOME_FAILED) {
		bool overrides_failed = item_run->overrides_failed;

		error_prefix(&error, "Failed to template loop_control.label");
		item_run->error = error;
		map_remove(item_run->result, STR("msg"));
		item_run_fail(item_run);
		item_run->overrides_failed = overrides_failed;
		item_run_finish(loop->host_task, item_run);
	}
	/* The label may be there to keep the item off the screen, so the item is no fallback. */
	return label && label->type != V_OMIT ? label : written;
}

static void add_to_total(struct loop *loop, const struct item_run *item_run)
{
	struct item_run *total = loop->total;
	enum outcome outcome = item_run_outcome(item_run);

	if (loop->results)
		list_push(loop->results, value_retain(item_run->result));
	if (loop->readable)
		list_push(loop->readable, planning_readable_result(loop->host_task, item_run));
	if (item_run->planned.unknown || item_run->planned.hides_details)
		total->planned.results = loop->readable;
	total->planned.has_unknown_items |= item_run->planned.unknown != NULL;
	if (value_truthy(map_get(item_run->result, "changed")))
		map_set(total->result, "changed", value_bool(true));
	if (outcome == OUTCOME_UNREACHABLE)
		map_set(total->result, "unreachable", value_bool(true));
	loop->has_overridden_failure |=
		item_run->overrides_failed && value_truthy(map_get(item_run->result, "failed"));
	loop->finished++;
	loop->skipped += outcome == OUTCOME_SKIPPED;
	loop->failed += outcome >= OUTCOME_FAILED;
	loop->not_ignored += outcome >= OUTCOME_FAILED && !item_run->is_ignored;
	total->no_log = total->no_log || item_run->no_log;
	total->has_acted = total->has_acted || item_run->has_acted;
	total->round_trips += item_run->round_trips;
}

static bool should_break(struct loop *loop, struct item_run *item_run)
{
	const struct value *conditions = map_get(loop->control, "break_when"), *failed;
	struct error error;

	if (!value_truthy(conditions))
		return false;
	if (!scope_conditions(loop->host_task->scope, conditions, &failed, &error)) {
		if (error.kind == ERROR_UNKNOWN)
			return false;
		error_prefix(&error, "in break_when");
		item_run->error = error;
		map_remove(item_run->result, STR("msg"));
		item_run_fail(item_run);
		item_run_finish(loop->host_task, item_run);
		return true;
	}
	return !failed;
}

static void enter_item(struct loop *loop, size_t index, struct arena *arena)
{
	struct host_task *host_task = loop->host_task;

	host_task->loop_vars = value_in(arena, item_variables(loop, index));
	MAP_EACH (entry, host_task->loop_vars)
		scope_overlay(host_task->scope, entry->key->string, value_retain(entry->value));
}

static void preview_item(struct host_task *host_task, struct item_run *item_run)
{
	map_update(item_run->result, host_task->loop_vars);
	item_run_preview_result(host_task, item_run);
}

static void report_item(struct loop *loop, struct item *item)
{
	recording_add_item(loop->host_task, &item->item_run, item->index);
	item_run_report(loop->host_task, &item->item_run, item->label, false, item->started);
	add_to_total(loop, &item->item_run);
	arena_free(&item->item_run.arena);
	free(item);
}

/* False ends the loop early. */
static bool run_item(struct loop *loop, size_t index)
{
	struct host_task *host_task = loop->host_task;
	struct item *item = xcalloc(1, sizeof(*item));
	struct item_run *item_run = &item->item_run;

	loop->begun = index + 1;
	item->index = index;
	item->started = clock_ms();
	item_run_init(item_run);
	enter_item(loop, index, &item_run->arena);
	if (!resume_item(host_task, item_run, loop->total, index))
		item_run_execute(host_task, item_run);
	preview_item(host_task, item_run);
	if (!item_run->deferred && !item_run->replayed)
		item->label = label_of(loop, item_run, index);
	if (task_is_include(host_task->task_run->task) &&
	    item_run_outcome(item_run) <= OUTCOME_CHANGED)
		include_label(host_task, item_run->no_log ? NULL : item->label);

	bool goes_on = !should_break(loop, item_run) &&
	               (item_run_outcome(item_run) != OUTCOME_UNREACHABLE || item_run->is_ignored);

	if (item_run->deferred || loop->held.len)
		vec_push(&loop->held, item);
	else
		report_item(loop, item);
	host_task->loop_vars = NULL;
	return goes_on;
}

static void finish_held_items(struct loop *loop)
{
	struct host_task *host_task = loop->host_task;

	VEC_EACH (struct item, item, &loop->held) {
		enter_item(loop, item->index, &item->item_run.arena);
		if (item->item_run.deferred)
			item_run_resume(host_task, &item->item_run);
		preview_item(host_task, &item->item_run);
		if (!item->label && !item->item_run.replayed)
			item->label = label_of(loop, &item->item_run, item->index);
		report_item(loop, item);
		host_task->loop_vars = NULL;
	}
	vec_free(&loop->held);
}

/* These ask for each item to be over before the next begins. */
static bool waits_for_each_item(const struct loop *loop)
{
	const struct task *task = loop->host_task->task_run->task;

	return loop->pause || map_get(loop->control, "break_when") || task_keyword(task, K_UNTIL) ||
	       task_keyword(task, K_RETRIES);
}

static void run_items(struct loop *loop)
{
	double pause = loop->pause && loop->pause->number < 1e9 ? loop->pause->number : 0;
	struct run *run = loop->host_task->scope->run;

	for (size_t index = 0; index < list_len(loop->items); index++) {
		if (index && pause > 0) {
			runlock_release();
			clock_sleep((int64_t)(pause * 1000));
			runlock_acquire();
		}
		if (run_is_stopped(run)) {
			loop->failed++;
			loop->not_ignored++;
			return;
		}
		if (!run_item(loop, index))
			return;
	}
}

static void finish_total(struct loop *loop)
{
	struct value *result = loop->total->result;
	bool all_skipped = loop->skipped == loop->finished && !loop->failed;
	bool says_failed = loop->failed || loop->has_overridden_failure;

	map_set(result, "skipped", value_bool(all_skipped));
	if (list_len(loop->items) == 0)
		map_set(result, "skipped_reason", value_cstring("No items in the list"));
	else
		map_set(result, "msg",
		        value_cstring(says_failed   ? "One or more items failed"
		                      : all_skipped ? "All items skipped"
		                                    : "All items completed"));
	if (says_failed)
		map_set(result, "failed", value_bool(true));
	loop->total->overrides_failed = !loop->failed;
	loop->total->is_ignored = loop->not_ignored == 0;
}

/* A loop over something undefined is skipped if its `when` is false. */
static void fail_or_skip(struct host_task *host_task, struct item_run *total)
{
	const struct value *failed = NULL;
	struct error ignored;

	if ((total->error.kind == ERROR_UNDEFINED || total->error.kind == ERROR_UNKNOWN) &&
	    scope_when(host_task->scope, &failed, &ignored) &&
	    (failed || (failed = scope_when_partial(host_task->scope))))
		item_run_skip(total, failed);
	else
		item_run_fail(total);
	item_run_finish(host_task, total);
}

/* Finds the items and reads loop_control. */
static bool begin(struct loop *loop)
{
	struct host_task *host_task = loop->host_task;

	loop->control = host_task->task_run->task->keywords[K_LOOP_CONTROL];
	loop->name = value_in(&host_task->arena, value_cstring("item"));
	return (loop->items = find_items(host_task, &loop->total->error)) &&
	       read_control(loop, "loop_var", P_STR, &loop->name) &&
	       read_control(loop, "index_var", P_STR, &loop->index_name) &&
	       read_control(loop, "pause", P_FLOAT, &loop->pause) &&
	       read_control(loop, "extended", P_BOOL, &loop->extended) &&
	       read_control(loop, "extended_allitems", P_BOOL, &loop->with_all_items);
}

bool loop_visit(struct host_task *host_task, const struct loop *running,
                bool (*visit)(void *state, struct host_task *host_task), void *state)
{
	struct loop loop = running ? *running : (struct loop){ 0 };
	bool goes_on = true;

	loop.host_task = host_task;
	loop.total = ARENA_NEW(&host_task->arena, struct item_run);
	if (!running && !begin(&loop))
		return false;
	while (goes_on && loop.begun < list_len(loop.items)) {
		enter_item(&loop, loop.begun++, &host_task->arena);
		goes_on = visit(state, host_task);
	}
	return true;
}

bool loop_run(struct host_task *host_task, struct item_run *total)
{
	struct loop loop = { host_task, total };

	if (!begin(&loop)) {
		fail_or_skip(host_task, total);
		return false;
	}
	if (host_task->task_run->task->keywords[K_REGISTER] ||
	    host_task->task_run->flow.rescuable || report_shows_totals())
		map_set(total->result, "results", loop.results = value_list());
	if (planning_is_on(host_task) && host_task->task_run->task->keywords[K_REGISTER])
		loop.readable = value_in(&total->arena, value_list());
	map_set(total->result, "changed", value_bool(false));
	host_task->may_defer = !waits_for_each_item(&loop);
	host_task->loop = &loop;
	run_items(&loop);
	finish_held_items(&loop);
	host_task->loop = NULL;
	resume_end_loop(host_task);
	finish_total(&loop);
	return list_len(loop.items) > 0;
}
