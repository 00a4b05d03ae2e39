#include "module_utils/tool.h"
#include "modules/facts/fact.h"
#include "modules/facts/listing.sh.h"
#include "modules/facts/text.h"
#include "target/simulation.h"

static const struct param params[] = { { 0 } };

static const struct returned returns[] = {
	{ "ansible_facts", "services: by name, its state, source and, except for SysV, status." },
	{ 0 }
};

enum { OPENRC_STATES, OPENRC_LEVELS, UNITS, FILES_AND_SYSV, QUESTIONS };

static struct value *add_service(struct value *services, struct str name, struct str state,
                                 const char *source)
{
	struct value *service = value_map();

	fact_str(service, "name", name);
	fact_str(service, "state", state);
	fact_text(service, "source", source);
	map_set_str(services, name, service);
	return service;
}

/* " [ + ]  ssh" */
static void read_sysv(struct value *services, struct str rest)
{
	struct str line;

	while (str_next_line(&rest, &line))
		if (str_is(text_word(line, 0), "[") && text_word(line, 3).len > 0)
			add_service(services, text_word(line, 3),
			            str_is(text_word(line, 1), "+") ? STR("running")
			                                            : STR("stopped"),
			            "sysv");
}

/* " sshd  [  started  ]", and "sshd | default" */
static void read_openrc(struct value *services, struct str states, struct str levels)
{
	struct str line, name, rest;

	while (str_next_line(&states, &line))
		if (str_split(line, '[', &name, &rest))
			fact_list(
				add_service(services, str_trim(name), text_word(rest, 0), "openrc"),
				"runlevels");
	while (str_next_line(&levels, &line)) {
		struct value *service;

		if (str_split(line, '|', &name, &rest) &&
		    (service = map_get_str(services, str_trim(name))))
			map_set(service, "runlevels", text_words(rest));
	}
}

static bool is_trouble(struct str status)
{
	return str_in_words(status, "not-found,masked,failed");
}

/* UNIT LOAD ACTIVE SUB DESCRIPTION */
static void read_units(struct value *services, struct str rest)
{
	struct str line;

	while (str_next_line(&rest, &line)) {
		struct str load = text_word(line, 1), name = text_word(line, 0);
		bool running = str_is(text_word(line, 3), "running");

		if (str_has_suffix(name, ".service"))
			fact_str(add_service(services, name,
			                     running ? STR("running") : STR("stopped"), "systemd"),
			         "status", is_trouble(load) ? load : text_word(line, 2));
	}
}

/* UNIT STATUS, and the state of each that is no template, a line each in the same order. */
static void read_unit_files(struct value *services, struct str rest, struct str states)
{
	struct str line;

	while (str_next_line(&rest, &line)) {
		struct str name = text_word(line, 0), state = STR("unknown");
		struct value *service = map_get_str(services, name);

		if (!str_has_suffix(name, ".service"))
			continue;
		if (!str_has_suffix(name, "@.service"))
			str_next_line(&states, &state);
		if (!service)
			service = add_service(services, name, state, "systemd");
		if (!is_trouble(value_str(map_get(service, "status"))))
			fact_str(service, "status", text_word(line, 1));
	}
}

static bool run(struct call *call)
{
	struct question questions[QUESTIONS] = {
		[OPENRC_STATES] =
			question_tool(ARGV(call, "rc-status", "--nocolor", "--servicelist")),
		[OPENRC_LEVELS] = question_tool(ARGV(call, "rc-update", "show", "-v")),
		[UNITS] = SCRIPT_QUESTION(call, listing_units),
		[FILES_AND_SYSV] = SCRIPT_QUESTION(call, listing_files_and_sysv),
	};
	const struct reply *both = &questions[FILES_AND_SYSV].reply;
	struct value *services = value_in(call->arena, value_map());

	if (!tool_ask(call, questions, QUESTIONS) || !tool_check_size(call, "service", both->err))
		return false;
	if (simulation_notes(call->target->simulation, PLANNED_PACKAGES) ||
	    simulation_notes(call->target->simulation, PLANNED_SERVICES))
		simulation_doubt(call->target->simulation, DOUBT_ALWAYS,
		                 "earlier tasks change the services");
	read_sysv(services, both->err);
	read_openrc(services, questions[OPENRC_STATES].reply.out,
	            questions[OPENRC_LEVELS].reply.out);
	read_units(services, questions[UNITS].reply.out);
	read_unit_files(services, section_of(both, 'F'), section_of(both, 'S'));
	if (map_len(services) == 0)
		return result_skip(call,
		                   "found no services: the host may have no service manager, or "
		                   "the task may need become");
	map_set(fact_map(call->result, "ansible_facts"), "services", value_retain(services));
	return true;
}

const struct module module_service_facts = {
	.name = "service_facts",
	.summary = "List the services of systemd, OpenRC and Debian's SysV init as a fact.",
	.example = "- service_facts:\n"
		   "- debug:\n"
		   "    msg: \"{{ ansible_facts.services['ssh.service'].state }}\"\n",
	.params = params,
	.returns = returns,
	.flags = MODULE_ONLY_READS | MODULE_ASKS_AHEAD,
	.run = run,
};
