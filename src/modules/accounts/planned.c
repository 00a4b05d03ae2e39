#include "modules/accounts/planned.h"

#include "base/convert.h"
#include "target/simulation.h"

#include <inttypes.h>

/* useradd's defaults, which a host may override. */
#define HOME_PARENT "/home"
#define DEFAULT_SHELL "/bin/sh"
#define HOME_MODE 0755

/* The argument, or else the field that was found, or else the default. */
static const char *choose(const char *wanted, const struct record *found, int field,
                          const char *usual)
{
	return wanted ? wanted : found->exists ? found->field[field] : usual;
}

static const char *new_id(struct call *call)
{
	return arena_printf(call->arena, "%" PRId64, simulation_new_id(call->target->simulation));
}

static void note_group(struct call *call, const char *name, const char *gid, const char *members)
{
	simulation_add_account(call->target->simulation, ACCOUNTS_GROUP, name,
	                       arena_printf(call->arena, "%s:x:%s:%s", name, gid, members));
}

static void doubt_if_packaged(struct call *call)
{
	struct simulation *simulation = call->target->simulation;

	if (simulation_package_resembles(simulation, arg_str(call, "name")))
		simulation_doubt(simulation, DOUBT_ALWAYS,
		                 "a package that is still to be installed may bring the account %s",
		                 arg_c(call, "name"));
}

void planned_group(struct call *call, const struct record *found)
{
	const char *name = arg_c(call, "name");

	if (arg_is(call, "state", "absent")) {
		simulation_add_account(call->target->simulation, ACCOUNTS_GROUP, name, "");
		return;
	}
	if (!found->exists)
		doubt_if_packaged(call);
	note_group(call, name, choose(arg_digits(call, "gid"), found, GR_GID, new_id(call)),
	           found->field[GR_MEMBERS]);
}

static bool note_membership(struct account *account, const char *name, bool joins)
{
	struct call *call = account->call;
	struct value *members = value_in(call->arena, value_list());
	struct record group;
	struct str rest, member;

	if (!lookup_now(call, lookup_group_question(call, name), &group))
		return false;
	for (rest = str_c(group.field[GR_MEMBERS]); str_next_field(&rest, ',', &member);)
		if (!str_is(member, account->name))
			list_push(members, value_string(member));
	if (joins)
		list_push(members, value_cstring(account->name));
	note_group(call, choose(NULL, &group, GR_NAME, name),
	           choose(NULL, &group, GR_GID, new_id(call)),
	           list_join(call->arena, members, ","));
	return true;
}

static bool note_memberships(struct account *account)
{
	/* Without `joins`, the groups may be yet to come from a package. */
	LIST_EACH (name, account->joins ? account->joins : arg(account->call, "groups"))
		if (value_str(name).len && !note_membership(account, value_c(name), true))
			return false;
	LIST_EACH (name, account->leaves)
		if (!note_membership(account, value_c(name), false))
			return false;
	return true;
}

static bool find_gid(struct account *account, const char **gid)
{
	struct call *call = account->call;
	struct record namesake;

	*gid = choose(choose(NULL, &account->primary, GR_GID, NULL), &account->passwd, PW_GID,
	              NULL);
	if (*gid)
		return true;
	if (!lookup_now(call, lookup_question(call, ACCOUNTS_GROUP, account->name), &namesake))
		return false;
	*gid = new_id(call);
	if (!namesake.exists && !arg_filled(call, "group"))
		note_group(call, account->name, *gid, "");
	return true;
}

/* What it holds comes from the skeleton. */
static bool note_home(struct call *call, const struct record *user)
{
	struct question exists = question_test(PATH_EXISTS, user->field[PW_HOME]);
	struct planned_file home = { { S_IFDIR | HOME_MODE, record_number(user, PW_UID),
		                       record_number(user, PW_GID) } };

	if (!arg_bool(call, "create_home") || user->field[PW_HOME][0] != '/')
		return true;
	if (!tool_ask(call, &exists, 1))
		return false;
	if (exists.reply.status != 0)
		simulation_add_home(call->target, user->field[PW_HOME], &home);
	return true;
}

/* userdel takes the user's own group along, unless that has members. */
static bool note_removal(struct account *account)
{
	struct call *call = account->call;
	struct simulation *simulation = call->target->simulation;
	const char *home = account->passwd.field[PW_HOME];
	struct record own;

	simulation_add_account(simulation, ACCOUNTS_PASSWD, account->name, "");
	if (arg_bool(call, "remove") && home[0] == '/')
		simulation_add_unknown_path(simulation, home);
	if (!lookup_now(call, lookup_question(call, ACCOUNTS_GROUP, account->name), &own))
		return false;
	if (own.exists && !*own.field[GR_MEMBERS] &&
	    record_number(&own, GR_GID) == record_number(&account->passwd, PW_GID))
		simulation_add_account(simulation, ACCOUNTS_GROUP, account->name, "");
	return true;
}

bool planned_user(struct account *account)
{
	struct call *call = account->call;
	const struct record *found = &account->passwd;
	const char *gid, *line;
	struct record user;

	if (arg_is(call, "state", "absent"))
		return note_removal(account);
	if (!found->exists)
		doubt_if_packaged(call);
	if (!find_gid(account, &gid) || !note_memberships(account))
		return false;
	line = arena_printf(call->arena, "%s:x:%s:%s:%s:%s:%s", account->name,
	                    choose(arg_digits(call, "uid"), found, PW_UID, new_id(call)), gid,
	                    choose(arg_c(call, "comment"), found, PW_COMMENT, ""),
	                    choose(arg_filled(call, "home"), found, PW_HOME,
	                           arena_printf(call->arena, HOME_PARENT "/%s", account->name)),
	                    choose(arg_c(call, "shell"), found, PW_SHELL, DEFAULT_SHELL));
	user = record_parse(call->arena, str_c(line));
	simulation_add_account(call->target->simulation, ACCOUNTS_PASSWD, account->name, line);
	result_text(call, "home", user.field[PW_HOME]);
	if (arg_bool(call, "generate_ssh_key"))
		simulation_add_unknown_change(call->target->simulation);
	return note_home(call, &user);
}
