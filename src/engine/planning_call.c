/* A module's run on a simulated host, and what the simulation learns from it. */
#include "engine/planning.h"

#include "base/convert.h"
#include "base/runlock.h"
#include "target/simulation.h"

#define LOCAL_FACTS "/etc/ansible/facts.d"
/* The arguments that name what a task makes or removes. */
#define MADE_PATHS "dest,path,creates,removes"

static bool is_native(const struct module *module, const char *names)
{
	return !(module->flags & MODULE_FOREIGN) && str_in_words(str_c(module->name), names);
}

bool planning_is_always(const struct task *task, enum keyword keyword, bool wanted)
{
	const struct value *given = task_keyword(task, keyword);
	bool truth;

	if (list_len(given) == 1)
		given = list_at(given, 0);
	return given && value_to_bool(given, &truth) && truth == wanted;
}

static bool never_reports_change(const struct task *task)
{
	return planning_is_always(task, K_CHANGED_WHEN, false);
}

/* A template would not count: it could be `ansible_check_mode`, which the real run has false. */
static bool is_check_only(const struct task *task)
{
	return planning_is_always(task, K_CHECK_MODE, true);
}

static bool only_reads(const struct module *module, const struct value *arguments)
{
	const struct value *method = map_get(arguments, "method");

	return is_native(module, "wait_for,wait_for_connection") ||
	       (is_native(module, "uri") && !map_get(arguments, "dest") &&
	        (!method || str_is_nocase(value_str(method), "GET") ||
	         str_is_nocase(value_str(method), "HEAD")));
}

bool planning_may_run(const struct task *task, const struct item_run *item_run)
{
	const struct module *module = item_run->module;

	if (is_native(module, "uri"))
		return only_reads(module, item_run->arguments);
	return module->flags & MODULE_COMMAND_LINE && never_reports_change(task);
}

static struct simulation *open_simulation(struct arena *arena, const struct target *target)
{
	return simulation_open(arena, target->name,
	                       target->login && target->login->kind == LOGIN_LOCAL);
}

void planning_begin_call(const struct host_task *host_task, const struct item_run *item_run,
                         struct call *call)
{
	struct simulation *simulation = open_simulation(call->arena, call->target);

	simulation->is_registered = host_task->task_run->task->keywords[K_REGISTER];
	simulation->is_check_only = is_check_only(host_task->task_run->task);
	call->target->simulation = simulation;
	if (!(item_run->module->flags & MODULE_FOREIGN))
		return;
	simulation->has_asked = simulation->used_tool = true;
	MAP_EACH (entry, item_run->arguments)
		simulation_check_text(simulation, value_str(entry->value));
}

/* Facts are taken as they are now, or no later play could be planned. */
static void judge_facts(struct item_run *item_run, struct simulation *simulation)
{
	const char *directory = value_c(map_get(item_run->arguments, "fact_path"));

	simulation->doubt = DOUBT_NONE;
	simulation_check_text(simulation, str_c(directory ? directory : LOCAL_FACTS));
	item_run->planned.has_unknown_local_facts = simulation->doubt != DOUBT_NONE;
}

/* For the package managers that do not note their own changes. */
static void note_packages(const struct item_run *item_run, struct simulation *simulation)
{
	const struct value *names = map_get(item_run->arguments, "name");
	const struct value *planned = simulation_notes(simulation, PLANNED_PACKAGES);
	bool removes =
		str_in_words(value_str(map_get(item_run->arguments, "state")), "absent,removed");
	struct str rest = value_is_sequence(names) ? str_c(list_join(simulation->arena, names, ","))
	                                           : value_str(names),
		   name;

	/* Its dependencies, or a task whose names are not known. */
	if (!removes)
		simulation_note(simulation, PLANNED_PACKAGES, STR(""), value_string(STR("")));
	while (str_next_field(&rest, ',', &name)) {
		if (value_is(map_get_str(planned, str_trim(name)), removes ? V_NULL : V_STRING))
			simulation_doubt(simulation, DOUBT_ALWAYS,
			                 "an earlier task changes the package %.*s",
			                 STR_FMT(str_trim(name)));
		simulation_note(simulation, PLANNED_PACKAGES, str_trim(name),
		                removes ? value_null() : value_string(STR("")));
	}
}

void planning_end_call(struct item_run *item_run, struct call *call, bool ok)
{
	struct simulation *simulation = call->target->simulation;
	struct planned_item *planned = &item_run->planned;
	bool is_changed = result_is_changed(call) && call->check;

	if (is_native(item_run->module, "setup")) {
		judge_facts(item_run, simulation);
	} else {
		if (ok && is_changed && !simulation->is_followed &&
		    item_run->module->flags & MODULE_PACKAGES) {
			note_packages(item_run, simulation);
			simulation->is_followed = true;
		}
		const char *reason = simulation_conclude(simulation, is_changed);

		planned->unknown = reason ? arena_dup(&item_run->arena, str_c(reason)) : NULL;
	}
	planned->is_noted = simulation->is_followed;
	planned->is_stale = simulation->used_tool && simulation_has_changes(simulation);
	planned->may_pass_later = planned->is_stale ||
	                          (simulation->has_asked && simulation_is_incomplete(simulation));
	call->target->simulation = NULL;
	simulation_close(simulation);
}

void planning_complete_result(const struct host_task *host_task, struct item_run *item_run)
{
	const struct module *module = item_run->module;
	struct planned_item *planned = &item_run->planned;
	struct value *result = item_run->result;

	if (is_check_only(host_task->task_run->task))
		return;
	if (module->flags & MODULE_FOREIGN && item_run_outcome(item_run) == OUTCOME_SKIPPED &&
	    !map_get(result, "known_after_apply"))
		planned->was_not_run = true;
	planned->hides_details =
		planned->was_not_run || (value_truthy(map_get(result, "changed")) &&
	                                 planned->is_checked && !(module->flags & MODULE_INSTANT));
	if (!planned->was_not_run || planned->unknown)
		return;
	map_remove(result, STR("skipped"));
	map_set(result, "changed", value_bool(module->flags & MODULE_COMMAND_LINE));
	if (!(module->flags & MODULE_COMMAND_LINE) && !only_reads(module, item_run->arguments) &&
	    !never_reports_change(host_task->task_run->task))
		planned->unknown = arena_printf(&item_run->arena, "%s cannot tell without running",
		                                module->name);
}

/* Where the arguments are not all known, those that name a path still may be. */
static struct vec *made_paths(struct host_task *host_task, struct item_run *item_run)
{
	const struct value *arguments =
		item_run->arguments ? item_run->arguments : host_task->task_run->task->args;
	struct render_context context = host_task->scope->context;
	struct vec *paths = arena_vec(&item_run->arena);
	struct error ignored;

	context.forbids_lookups = true;
	MAP_EACH (entry, arguments) {
		if (!str_in_words(value_str(entry->key), MADE_PATHS))
			continue;

		const struct value *path = value_in(
			&item_run->arena, template_render(&context, entry->value, &ignored));

		if (str_has_prefix(value_str(path), "/"))
			vec_push(paths, value_c(path));
	}
	return paths;
}

void planning_note_unknown_change(struct host_task *host_task, struct item_run *item_run)
{
	const struct task *task = host_task->task_run->task;
	const struct module *module = item_run->module ? item_run->module : task->module;
	static const struct login local = { .kind = LOGIN_LOCAL };
	bool is_include = task_is_include(task);
	struct target target = { 0 };
	struct simulation *simulation;

	if (!is_include && module &&
	    (module->flags & (MODULE_LOCAL | MODULE_ONLY_READS) || is_check_only(task) ||
	     only_reads(module, task->args) ||
	     (module->flags & MODULE_COMMAND_LINE && never_reports_change(task))))
		return;

	const struct vec *paths = made_paths(host_task, item_run);

	invoke_find_target(host_task, item_run, &target);
	if (module && is_native(module, "fetch"))
		target = (struct target){ .name = "localhost", .login = &local };
	runlock_release();
	simulation = open_simulation(&item_run->arena, &target);
	simulation_add_unknown_change(simulation);
	if (module && module->flags & MODULE_PACKAGES)
		note_packages(item_run, simulation);
	VEC_EACH (const char, path, paths)
		simulation_add_unknown_path(simulation, path);
	simulation_close(simulation);
	runlock_acquire();
}
