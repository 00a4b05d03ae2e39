#include "modules/services/planned.h"

#include "modules/services/manager.h"
#include "target/simulation.h"

#include <string.h>

static const char *const unit_directories[] = { "/etc/systemd/system", "/lib/systemd/system",
	                                        "/usr/lib/systemd/system",
	                                        "/usr/local/lib/systemd/system",
	                                        "/run/systemd/system" };

static bool always_acts(const struct call *call)
{
	return arg_is(call, "state", "restarted") || arg_is(call, "state", "reloaded");
}

static const char *unit_name(struct call *call)
{
	const char *name = arg_c(call, "name"), *dot = strrchr(name, '.');

	return dot && str_in_words(str_c(dot + 1),
	                           "service,socket,timer,mount,automount,path,target,swap,slice")
	               ? name
	               : arena_printf(call->arena, "%s.service", name);
}

/* The file of getty@tty1.service is getty@.service. */
static const char *unit_file(struct call *call)
{
	const char *name = unit_name(call), *at = strchr(name, '@');

	return at ? arena_printf(call->arena, "%.*s%s", (int)(at + 1 - name), name,
	                         strrchr(name, '.'))
	          : name;
}

static bool has_planned_file(struct call *call, bool *found)
{
	struct question questions[1 + COUNT_OF(unit_directories)] = { question_test(
		PATH_IS_REGULAR,
		arena_printf(call->arena, "/etc/init.d/%s", arg_c(call, "name"))) };

	for (size_t i = 0; i < COUNT_OF(unit_directories); i++)
		questions[1 + i] = question_test(
			PATH_IS_REGULAR,
			arena_printf(call->arena, "%s/%s", unit_directories[i], unit_file(call)));
	if (!tool_ask(call, questions, COUNT_OF(questions)))
		return false;
	for (size_t i = 0; i < COUNT_OF(questions); i++)
		*found |= questions[i].reply.status == 0;
	return true;
}

bool planned_service_find(struct call *call, bool *is_planned)
{
	struct simulation *simulation = call->target->simulation;
	bool has_file = false;

	if (!has_planned_file(call, &has_file))
		return false;
	*is_planned = has_file || simulation_is_incomplete(simulation) ||
	              (arg_is(call, "scope", "user") && simulation_has_changes(simulation));
	/* The init system's answer lacks nothing that the plan has. */
	simulation->used_tool = *is_planned;
	if (*is_planned && always_acts(call))
		result_changed(call);
	else if (has_file && (arg_is(call, "state", "started") || arg_bool(call, "enabled")))
		result_changed(call);
	else if (!has_file && *is_planned)
		simulation_doubt(
			simulation, DOUBT_ALWAYS,
			"the service %s is not there yet, and may be started as it is installed",
			arg_c(call, "name"));
	return true;
}

static struct value *wanted_states(struct call *call)
{
	struct value *wanted = value_in(call->arena, value_map());

	if (arg(call, "state"))
		map_set(wanted, "running", value_bool(!arg_is(call, "state", "stopped")));
	if (arg(call, "enabled"))
		map_set(wanted, "enabled", value_bool(arg_bool(call, "enabled")));
	if (arg(call, "masked"))
		map_set(wanted, "masked", value_bool(arg_bool(call, "masked")));
	return wanted;
}

void planned_service_settle(struct call *call)
{
	struct simulation *simulation = call->target->simulation;
	const char *name = unit_name(call);
	const struct value *earlier = map_get(simulation_notes(simulation, PLANNED_SERVICES), name);
	const struct value *wanted = wanted_states(call);
	size_t noted = 0, differing = 0;

	MAP_EACH (entry, wanted) {
		const struct value *state = map_get_key(earlier, entry->key);

		noted += state != NULL;
		differing += state && !value_equal(state, entry->value);
	}
	if (differing || (noted && always_acts(call))) {
		simulation->doubt = DOUBT_NONE;
		result_changed(call);
	} else if (noted && noted == map_len(wanted)) {
		simulation->doubt = DOUBT_NONE;
		result_bool(call, "changed", false);
	} else if (noted && result_is_changed(call)) {
		simulation_doubt(simulation, DOUBT_ALWAYS, "an earlier task changes the service %s",
		                 arg_c(call, "name"));
	}
	if (result_is_changed(call) || simulation->doubt)
		simulation_note(simulation, PLANNED_SERVICES, str_c(name),
		                value_merge(earlier, wanted));
}
