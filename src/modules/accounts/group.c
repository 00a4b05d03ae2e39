#include "module_utils/account_arguments.h"
#include "modules/accounts/database.h"
#include "modules/accounts/planned.h"

static struct value *with_gid(struct call *call, const char *program)
{
	struct value *argv = ARGV(call, program);

	argv_option(argv, "-g", arg_digits(call, "gid"));
	return ARGV_ADD(argv, arg_bool(call, "non_unique") ? "-o" : NULL);
}

static bool create(struct call *call, enum toolset tools)
{
	static const char *const programs[] = { "groupadd", "addgroup", "lgroupadd" };
	struct value *argv = with_gid(call, programs[tools]);

	if (arg_bool(call, "system"))
		ARGV_ADD(argv, tools == TOOLS_BUSYBOX ? "-S" : "-r");
	add_login_default(call, argv, "GID_MIN", "gid_min");
	add_login_default(call, argv, "GID_MAX", "gid_max");
	return tool_apply(call, ARGV_ADD(argv, arg_c(call, "name")));
}

static bool renumber(struct call *call, enum toolset tools)
{
	const char *name = arg_c(call, "name"), *gid = arg_digits(call, "gid");
	struct record other;

	if (tools != TOOLS_BUSYBOX)
		return tool_apply(
			call,
			ARGV_ADD(with_gid(call, tools == TOOLS_LIBUSER ? "lgroupmod" : "groupmod"),
		                 name));
	if (!lookup_now(call, lookup_group_question(call, gid), &other))
		return false;
	if (other.exists)
		return call_fail_arg(call, "gid", "GID '%s' already exists with group '%s'", gid,
		                     other.field[GR_NAME]);
	return record_edit(call, "group", name, (const char *[RECORD_FIELDS]){ [GR_GID] = gid });
}

static bool remove_group(struct call *call, enum toolset tools)
{
	static const char *const programs[] = { "groupdel", "delgroup", "lgroupdel" };

	return tool_apply(call, ARGV(call, programs[tools], arg_bool(call, "force") ? "-f" : NULL,
	                             arg_c(call, "name")));
}

static bool check_arguments(struct call *call, enum toolset tools)
{
	if (arg_bool(call, "non_unique") && !args_require(call, "non_unique is True", "gid"))
		return false;
	if (arg_int(call, "gid") < 0)
		return call_fail_arg(call, "gid", "'gid' cannot be negative");
	if (tools == TOOLS_BUSYBOX)
		return refuse_args(call, "force,non_unique,gid_min,gid_max", "BusyBox's tools");
	return tools == TOOLS_SHADOW || refuse_args(call, "force,gid_min,gid_max", "'local'");
}

static bool settle(struct call *call, enum toolset tools, struct record *group)
{
	if (arg_is(call, "state", "absent"))
		return !group->exists || remove_group(call, tools);
	if (!group->exists)
		return create(call, tools);
	return !arg(call, "gid") || arg_int(call, "gid") == record_number(group, GR_GID) ||
	       renumber(call, tools);
}

static bool run(struct call *call)
{
	struct question lookup = lookup_question(call, ACCOUNTS_GROUP, arg_c(call, "name"));
	struct question questions[1 + TOOLSET_QUESTIONS] = { lookup };
	struct record group;
	enum toolset tools;

	toolset_ask(&questions[1]);
	if (!check_account_name(call, "name") || !tool_ask(call, questions, COUNT_OF(questions)))
		return false;
	group = record_parse(call->arena, questions[0].reply.out);
	tools = toolset_of(call, &questions[1]);
	if (!check_arguments(call, tools) || !settle(call, tools, &group))
		return false;
	if (call->target->simulation && result_is_changed(call))
		planned_group(call, &group);
	result_echo(call, "name,state");
	if (arg_is(call, "state", "absent"))
		return true;
	if (result_is_changed(call) && !call->check && !lookup_now(call, lookup, &group))
		return false;
	if (group.exists) {
		result_bool(call, "system", arg_bool(call, "system"));
		result_int(call, "gid", record_number(&group, GR_GID));
	}
	return true;
}

static const struct param params[] = {
	{ "name", P_STR, .required = true, .help = "The group." },
	{ "state", P_STR, .choices = "absent,present", .fallback = "present",
	  .help = "Whether it is to exist." },
	{ "gid", P_INT, .help = "Its number." },
	{ "system", P_BOOL, .fallback = "false",
	  .help = "Give a new group a number from the system's range." },
	{ "non_unique", P_BOOL, .fallback = "false", .help = "Allow a gid that is taken." },
	{ "gid_min", P_INT, .help = "The lowest number for a new group." },
	{ "gid_max", P_INT, .help = "The highest number for a new group." },
	{ "force", P_BOOL, .fallback = "false",
	  .help = "Remove it even if it is a user's primary group." },
	{ "local", P_BOOL, .fallback = "false",
	  .help = "Look only in /etc/group, and change it with libuser's tools." },
	{ 0 },
};

static const struct returned returns[] = {
	{ "name", "The group." },
	{ "state", "As it was asked for." },
	{ "gid", "Its number, if it exists." },
	{ "system", "As it was asked for." },
	{ 0 },
};

const struct module module_group = {
	.name = "group",
	.summary = "Create, renumber or remove a group.",
	.notes = "Uses shadow's tools, or else BusyBox's, which have no `force`, `non_unique`, "
		 "`gid_min` or `gid_max`. The tests use a stand-in for BusyBox's account tools, "
		 "which Debian does not build.",
	.example = "- group:\n"
		   "    name: ops\n"
		   "    gid: 2000\n",
	.params = params,
	.returns = returns,
	.flags = MODULE_ASKS_AHEAD,
	.run = run,
};
