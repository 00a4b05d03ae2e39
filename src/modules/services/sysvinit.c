#include "base/convert.h"
#include "base/words.h"
#include "modules/services/manager.h"

#include <string.h>

enum { ASK_STATUS, ASK_LINKS, ASK_PROCESSES, ASK_TOOL };
enum { STATUS_NO_SCRIPT = 126 };

static const char *script_path(struct call *call)
{
	return arena_printf(call->arena, "/etc/init.d/%s", arg_c(call, "name"));
}

static void ask(struct call *call, struct query *queries)
{
	const char *script = words_quoted(call->arena, script_path(call));
	const char *name = words_quoted(call->arena, arg_c(call, "name"));

	queries[ASK_PROCESSES].script = service_processes_script(call);
	queries[ASK_STATUS].script = arena_printf(
		call->arena, "[ -f %s ] || return %d; %s status", script, STATUS_NO_SCRIPT,
		arg(call, "state") && !queries[ASK_PROCESSES].script ? script : ":");
	if (!arg(call, "enabled"))
		return;
	queries[ASK_LINKS].script = arena_printf(
		call->arena,
		"for link in /etc/rc?.d/S??%s /etc/rc.d/rc?.d/S??%s /etc/init.d/rc?.d/S??%s; do\n"
		"  [ -e \"$link\" ] && link=${link%%.d/S*} && printf %%s \"${link##*/rc}\"\n"
		"done",
		name, name, name);
	queries[ASK_TOOL].script = "for tool in update-rc.d chkconfig insserv; do\n"
				   "  prov_find $tool && printf %s $tool && break\ndone";
}

/* Many scripts end with 0 whatever they found, and say it in words. */
static bool is_running(struct call *call, const struct query *replies)
{
	static const char *const denials[] = { "not running", "NOT running", "is stopped",
		                               "is dead", "dead but" };
	const struct reply *status = &replies[ASK_STATUS].reply;

	if (replies[ASK_PROCESSES].script)
		return str_contains(replies[ASK_PROCESSES].reply.out, arg_c(call, "pattern"));
	for (size_t i = 0; i < COUNT_OF(denials); i++)
		if (!str_contains(str_trim(status->out), "\n") &&
		    str_contains(status->out, denials[i]))
			return false;
	return status->status == 0;
}

/* Starts the part of the result's `status` that tells of one step. */
static struct value *new_outcome(struct value *status, const char *key)
{
	struct value *outcome = value_map();

	map_set(outcome, "changed", value_bool(false));
	map_set(outcome, "rc", value_null());
	map_set(outcome, "stdout", value_null());
	map_set(outcome, "stderr", value_null());
	map_set(status, key, outcome);
	return outcome;
}

static bool change(struct call *call, const struct value *argv, struct value *outcome)
{
	struct reply reply;

	if (!tool_change(call, &(struct command){ .argv = argv }, &reply))
		return false;
	map_set(outcome, "changed", value_bool(true));
	if (call->check)
		return true;
	map_set(outcome, "rc", value_int(reply.status));
	map_set(outcome, "stdout", value_string(reply.out));
	map_set(outcome, "stderr", value_string(reply.err));
	return true;
}

static bool enablement_differs(struct call *call, struct str levels)
{
	bool wanted = arg_bool(call, "enabled");

	if (list_len(arg(call, "runlevels")) == 0)
		return wanted != (levels.len > 0);
	LIST_EACH (level, arg(call, "runlevels"))
		if (wanted != str_contains(levels, value_c(level)))
			return true;
	return false;
}

static struct value *enablement_command(struct call *call, struct str tool)
{
	const char *name = arg_c(call, "name");
	bool wanted = arg_bool(call, "enabled");
	const char *levels = list_join(call->arena, arg(call, "runlevels"), "");
	struct value *argv;

	if (str_is(tool, "insserv"))
		return ARGV(call, "insserv", wanted ? NULL : "-r", name);
	if (str_is(tool, "chkconfig")) {
		argv = ARGV(call, "chkconfig");
		argv_option(argv, "--level", *levels ? levels : NULL);
		return ARGV_ADD(argv, name, wanted ? "on" : "off");
	}
	argv = ARGV(call, "update-rc.d", name, wanted ? "enable" : "disable");
	list_extend(argv, arg(call, "runlevels"));
	return argv;
}

static bool settle_enablement(struct call *call, const struct query *replies, struct value *outcome)
{
	struct str tool = replies[ASK_TOOL].reply.out;
	bool wanted = arg_bool(call, "enabled");

	if (arg(call, "runlevels"))
		map_set(outcome, "runlevels", value_retain(arg(call, "runlevels")));
	if (!enablement_differs(call, replies[ASK_LINKS].reply.out))
		return true;
	/* `enable` only turns links that are there already. */
	if (wanted && str_is(tool, "update-rc.d") &&
	    !change(call, ARGV(call, "update-rc.d", arg_c(call, "name"), "defaults"), outcome))
		return false;
	return change(call, enablement_command(call, tool), outcome);
}

static bool act(struct call *call, const char *verb, struct value *outcome)
{
	struct value *argv = ARGV(call, script_path(call), verb);

	return service_add_arguments(call, argv) && change(call, argv, outcome);
}

static bool settle_state(struct call *call, bool running, struct value *outcome)
{
	if (arg_is(call, "state", "started"))
		return running || act(call, "start", outcome);
	if (arg_is(call, "state", "stopped"))
		return !running || act(call, "stop", outcome);
	if (arg_is(call, "state", "reloaded"))
		return act(call, "reload", outcome);
	return act(call, "stop", outcome) && service_pause(call) && act(call, "start", outcome);
}

static bool settle(struct call *call, const struct query *replies)
{
	const char *name = arg_c(call, "name"), *state = arg_c(call, "state");
	const struct reply *asked = &replies[ASK_STATUS].reply;
	struct value *status = value_in(call->arena, value_map());
	struct value *enabled = new_outcome(status, "enabled");

	if ((asked->status == STATUS_NO_SCRIPT && asked->err.len == 0) || name[0] == '-' ||
	    strchr(name, '/'))
		return service_fail_missing(call);
	if (arg(call, "enabled") && !settle_enablement(call, replies, enabled))
		return false;
	if (state && !settle_state(call, is_running(call, replies), new_outcome(status, state)))
		return false;
	result_text(call, "name", name);
	result_set(call, "status", value_retain(status));
	return true;
}

const struct manager sysv_manager = { "sysvinit", ask, settle };

static bool run(struct call *call)
{
	return service_manage(call, &sysv_manager);
}

static const struct param params[] = {
	{ "name", P_STR, .aliases = "service", .required = true,
	  .help = "The script's name in /etc/init.d." },
	{ "state", P_STR, .choices = "reloaded,restarted,started,stopped",
	  .help = "reloaded and restarted always act." },
	{ "enabled", P_BOOL, .help = "Whether it starts at boot." },
	{ "runlevels", P_LIST, .elements = P_STR, .never_first = "-",
	  .help = "The levels that `enabled` concerns, in place of the script's own." },
	{ "arguments", P_STR, .aliases = "args", .help = "More words for the script." },
	{ "pattern", P_STR,
	  .help = "For a script without `status`: text in the command line of the running "
	          "service." },
	{ "sleep", P_INT, .fallback = "1", .help = "Seconds between a restart's stop and start." },
	{ "daemonize", P_BOOL, .fallback = "false",
	  .help = "Makes no difference: scripts always run without a terminal, and what they leave "
	          "running is not waited for." },
	{ 0 },
};

static const struct returned returns[] = {
	{ "name", "The service." },
	{ "status", "Under `enabled` and under the state: changed, rc, stdout and stderr." },
	{ 0 },
};

const struct module module_sysvinit = {
	.name = "sysvinit",
	.summary = "Start, stop or enable a service through its script in /etc/init.d.",
	.notes =
		"A service counts as running if its script's `status` ends with 0 and does not say "
		"otherwise; Ansible also searches the process list for its name. Enabling uses "
		"update-rc.d, chkconfig or insserv; only the first is tested.",
	.example = "- sysvinit:\n"
		   "    name: legacy\n"
		   "    state: started\n"
		   "    enabled: true\n",
	.params = params,
	.one_of = "state,enabled",
	.returns = returns,
	.run = run,
};
