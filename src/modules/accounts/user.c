#include "modules/accounts/user.h"

#include "base/convert.h"
#include "modules/accounts/planned.h"

#include <string.h>

enum {
	ASK_PASSWD,
	ASK_KEY,
	ASK_HOME,
	ASK_SHADOW,
	ASK_IN_PASSWD_FILE,
	ASK_SHADOW_FILE,
	ASK_PRIMARY,
	ASK_GROUPS,
	ASK_TOOLS,
	ASK_COUNT = ASK_TOOLS + TOOLSET_QUESTIONS
};

static void ask_about_settings(struct call *call, struct question *questions)
{
	const char *name = arg_c(call, "name");

	questions[ASK_KEY] = user_key_question(call);
	if (arg_filled(call, "home"))
		questions[ASK_HOME] = question_test(PATH_EXISTS, arg_c(call, "home"));
	if (user_needs_shadow(call)) {
		questions[ASK_SHADOW] = lookup_question(call, ACCOUNTS_SHADOW, name);
		questions[ASK_IN_PASSWD_FILE] = question_account(
			(struct account_search){ ACCOUNTS_PASSWD, .files_only = true }, name);
		questions[ASK_SHADOW_FILE] = question_test(PATH_IS_READABLE, "/etc/shadow");
	}
	if (arg_filled(call, "group"))
		questions[ASK_PRIMARY] = lookup_group_question(call, arg_c(call, "group"));
	if (arg(call, "groups"))
		questions[ASK_GROUPS] = lookup_question(call, ACCOUNTS_GROUP, NULL);
}

/* One round trip. */
static bool inspect(struct account *account, struct question *questions)
{
	struct call *call = account->call;

	questions[ASK_PASSWD] = lookup_question(call, ACCOUNTS_PASSWD, account->name);
	toolset_ask(&questions[ASK_TOOLS]);
	if (arg_is(call, "state", "present"))
		ask_about_settings(call, questions);
	if (!tool_ask(call, questions, ASK_COUNT))
		return false;
	account->passwd = record_parse(call->arena, questions[ASK_PASSWD].reply.out);
	account->shadow = record_parse(call->arena, questions[ASK_SHADOW].reply.out);
	account->primary = record_parse(call->arena, questions[ASK_PRIMARY].reply.out);
	account->has_no_shadow_line = !account->shadow.exists &&
	                              questions[ASK_SHADOW_FILE].reply.status == 0 &&
	                              questions[ASK_IN_PASSWD_FILE].reply.out.len > 0;
	account->has_home =
		questions[arg_filled(call, "home") ? ASK_HOME : ASK_PASSWD].reply.status == 0;
	account->tools = toolset_of(call, &questions[ASK_TOOLS]);
	return true;
}

/* Maps each name and number to its group's name, and lists those that the user is in. */
static struct value *index_groups(const struct account *account, struct str listing)
{
	struct arena *arena = account->call->arena;
	struct value *index = value_in(arena, value_map());
	struct str line;

	while (str_next_line(&listing, &line)) {
		struct record group = record_parse(arena, line);
		const char *name = group.field[GR_NAME];

		map_set(index, name, value_cstring(name));
		if (!map_get(index, group.field[GR_GID]))
			map_set(index, group.field[GR_GID], value_cstring(name));
		if (str_in_words(str_c(account->name), group.field[GR_MEMBERS]))
			list_push(account->memberships, value_cstring(name));
	}
	return index;
}

static bool add_wanted_group(struct account *account, const struct value *index, const char *given)
{
	struct call *call = account->call;
	const char *name = value_c(map_get(index, given));
	struct record group;

	/* A directory service may answer for a group that it does not list. */
	if (!name) {
		if (!lookup_now(call, lookup_group_question(call, given), &group))
			return false;
		if (!group.exists)
			return call_fail_arg(call, "groups", "Group %s does not exist", given);
		name = group.field[GR_NAME];
		if (str_in_words(str_c(account->name), group.field[GR_MEMBERS]))
			list_push(account->memberships, value_cstring(name));
	}
	if (!list_has_string(account->groups, str_c(name)))
		list_push(account->groups, value_cstring(name));
	return true;
}

static struct value *without(struct arena *arena, const struct value *names,
                             const struct value *others)
{
	struct value *rest = value_in(arena, value_list());

	LIST_EACH (name, names)
		if (!list_has_string(others, value_str(name)))
			list_push(rest, value_retain(name));
	return rest;
}

static bool plan_groups(struct account *account, struct str listing)
{
	struct call *call = account->call;
	struct str rest = str_c(list_join(call->arena, arg(call, "groups"), ",")), given;
	const struct value *index;

	if (arg_str(call, "group").len > 0 && !account->primary.exists)
		return call_fail_arg(call, "group", "Group %s does not exist",
		                     arg_c(call, "group"));
	if (!arg(call, "groups"))
		return true;
	account->groups = value_in(call->arena, value_list());
	account->memberships = value_in(call->arena, value_list());
	index = index_groups(account, listing);
	while (str_next_field(&rest, ',', &given))
		if (str_trim(given).len > 0 &&
		    !add_wanted_group(account, index, arena_dup(call->arena, str_trim(given))))
			return false;
	account->joins = without(call->arena, account->groups, account->memberships);
	if (!arg_bool(call, "append"))
		account->leaves = without(call->arena, account->memberships, account->groups);
	return true;
}

static void describe(struct account *account, const struct reply *key)
{
	struct call *call = account->call;
	const struct record *passwd = &account->passwd;

	if (arg(call, "password"))
		result_text(call, "password", "NOT_LOGGING_PASSWORD");
	result_int(call, "uid", record_number(passwd, PW_UID));
	result_int(call, "group", record_number(passwd, PW_GID));
	result_text(call, "comment", passwd->field[PW_COMMENT]);
	result_text(call, "home", passwd->field[PW_HOME]);
	result_text(call, "shell", passwd->field[PW_SHELL]);
	if (arg(call, "groups"))
		result_text(call, "groups", list_join(call->arena, arg(call, "groups"), ","));
	user_key_describe(account, key);
}

static bool look_again(struct account *account, struct question *questions)
{
	struct call *call = account->call;

	if (call->check || !result_is_changed(call))
		return true;
	if (!inspect(account, questions))
		return false;
	return account->passwd.exists ||
	       call_fail(call, "the host does not know the user %s after the change",
	                 account->name);
}

static bool make_present(struct account *account, struct question *questions)
{
	struct call *call = account->call;
	const struct reply *key = &questions[ASK_KEY].reply;
	bool is_new = !account->passwd.exists;

	/* Its groups may come from earlier tasks, which check mode did not carry out. */
	if (is_new && call->check) {
		if (!call_may_assume_earlier_task(call) &&
		    !plan_groups(account, questions[ASK_GROUPS].reply.out))
			return false;
		result_changed(call);
		return true;
	}
	if (!plan_groups(account, questions[ASK_GROUPS].reply.out) ||
	    !(is_new ? user_create(account) : user_modify(account)) ||
	    !look_again(account, questions) || !user_settle_shadow(account, is_new))
		return false;
	if (user_key_is_wanted(call, key) &&
	    !(user_key_generate(account) && look_again(account, questions)))
		return false;
	result_echo(call, is_new ? "system,create_home" : "append,move_home");
	describe(account, key);
	return true;
}

static bool make_absent(struct account *account)
{
	if (!account->passwd.exists)
		return true;
	result_echo(account->call, "force,remove");
	return user_remove(account);
}

static bool check_arguments(struct call *call)
{
	const char *mask = arg_c(call, "umask");

	if (mask && mask[strspn(mask, "01234567")])
		return call_fail_arg(call, "umask",
		                     "'umask' must be octal digits, such as \"027\"");
	if (arg_int(call, "uid") < 0)
		return call_fail_arg(call, "uid", "'uid' cannot be negative");
	if (arg_bool(call, "append") && !arg(call, "groups"))
		result_warn(call, "'append' is set, but no 'groups' are specified. Use 'groups' to "
		                  "name those to add");
	user_check_password(call);
	return check_account_name(call, "name") &&
	       check_record_args(call, "password,comment,home,shell,group") &&
	       (!arg_bool(call, "local") || refuse_args(call, "umask,uid_min,uid_max", "'local'"));
}

static bool run(struct call *call)
{
	struct account account = { .call = call, .name = arg_c(call, "name") };
	struct question questions[ASK_COUNT] = { 0 };

	if (!check_arguments(call) || !inspect(&account, questions))
		return false;
	if (account.tools == TOOLS_BUSYBOX && !account.passwd.exists &&
	    !refuse_args(call, "umask,uid_min,uid_max,non_unique,seuser", "BusyBox's tools"))
		return false;
	result_text(call, "name", account.name);
	result_text(call, "state", arg_c(call, "state"));
	if (arg_is(call, "state", "absent") ? !make_absent(&account)
	                                    : !make_present(&account, questions))
		return false;
	return !call->target->simulation || !result_is_changed(call) || planned_user(&account);
}

#define OTHER_SYSTEMS "For other systems than Linux, where it does nothing, as in Ansible."

static const struct param params[] = {
	{ "name", P_STR, .aliases = "user", .required = true, .help = "The user." },
	{ "state", P_STR, .choices = "absent,present", .fallback = "present",
	  .help = "Whether the account is to exist." },
	{ "uid", P_INT, .help = "Its number." },
	{ "non_unique", P_BOOL, .fallback = "false", .help = "Allow a uid that is taken." },
	{ "uid_min", P_INT, .help = "The lowest number for a new account." },
	{ "uid_max", P_INT, .help = "The highest number for a new account." },
	{ "system", P_BOOL, .fallback = "false", .help = "Make a new account a system account." },
	{ "group", P_STR, .help = "The primary group, by name or number." },
	{ "groups", P_LIST, .elements = P_STR, .help = "The other groups. Empty means none." },
	{ "append", P_BOOL, .fallback = "false", .help = "Keep groups that `groups` leaves out." },
	{ "comment", P_STR, .help = "The full name, or GECOS field." },
	{ "shell", P_PATH, .help = "The login shell." },
	{ "home", P_PATH, .help = "The home directory." },
	{ "create_home", P_BOOL, .aliases = "createhome", .fallback = "true",
	  .help = "Make the home directory if it is missing." },
	{ "move_home", P_BOOL, .fallback = "false", .help = "Move the old home to a new `home`." },
	{ "skeleton", P_STR, .help = "The directory that a new home is filled from." },
	{ "umask", P_STR, .help = "Decides the mode of a new home." },
	{ "password", P_STR, .secret = true, .fits = FITS_LINE,
	  .help = "A hash, as the password_hash filter gives." },
	{ "update_password", P_STR, .choices = "always,on_create", .fallback = "always",
	  .help = "on_create leaves the password of an existing account alone." },
	{ "password_lock", P_BOOL, .help = "Whether the password is locked. Keys still work." },
	{ "password_expire_min", P_INT, .help = "Days before a password may be changed." },
	{ "password_expire_max", P_INT, .help = "Days before a password must be changed." },
	{ "password_expire_warn", P_INT, .help = "Days of warning before that." },
	{ "password_expire_account_disable", P_INT,
	  .help = "Days after that until the account is disabled." },
	{ "expires", P_FLOAT,
	  .help = "When the account ends, in seconds since 1970. Negative means never." },
	{ "remove", P_BOOL, .fallback = "false", .help = "With absent, remove the home too." },
	{ "force", P_BOOL, .fallback = "false",
	  .help = "Remove an account that is in use. With generate_ssh_key, replace the key." },
	{ "generate_ssh_key", P_BOOL, .fallback = "false",
	  .help = "Give the user a key pair, unless there is one." },
	{ "ssh_key_type", P_STR, .fallback = "rsa", .help = "As for ssh-keygen -t." },
	{ "ssh_key_bits", P_INT, .help = "As for ssh-keygen -b." },
	{ "ssh_key_file", P_PATH,
	  .help = "The private key, relative to the home. By default .ssh/id_TYPE." },
	{ "ssh_key_comment", P_STR, .fallback = DEFAULT_KEY_COMMENT, .fits = FITS_LINE,
	  .help = "The key's comment." },
	{ "ssh_key_passphrase", P_STR, .secret = true, .fits = FITS_LINE,
	  .help = "Encrypts the private key." },
	{ "seuser", P_STR, .help = "The SELinux user of a new account." },
	{ "local", P_BOOL, .fallback = "false",
	  .help = "Look only in /etc/passwd, and change it with libuser's tools." },
	{ "hidden", P_BOOL, .help = OTHER_SYSTEMS },
	{ "login_class", P_STR, .help = OTHER_SYSTEMS },
	{ "authorization", P_STR, .help = OTHER_SYSTEMS },
	{ "profile", P_STR, .help = OTHER_SYSTEMS },
	{ "role", P_STR, .help = OTHER_SYSTEMS },
	{ 0 },
};

static const struct returned returns[] = {
	{ "name", "The user." },
	{ "uid", "The account's number." },
	{ "group", "The number of its primary group." },
	{ "groups", "As they were asked for, with commas." },
	{ "comment", "Its full name." },
	{ "home", "Its home directory." },
	{ "shell", "Its login shell." },
	{ "ssh_key_file", "With generate_ssh_key, the private key's path." },
	{ "ssh_public_key", "With generate_ssh_key, the public key." },
	{ "ssh_fingerprint", "With generate_ssh_key, what ssh-keygen -l says." },
	{ "stderr", "What the tools warned of, if anything." },
	{ 0 },
};

const struct module module_user = {
	.name = "user",
	.summary = "Create, change or remove a user account.",
	.notes = "Uses shadow's tools, or else BusyBox's; with those prov edits /etc/passwd and "
		 "/etc/shadow itself for what they cannot change. A password hash or a passphrase "
		 "is never in an argument list. Unlike Ansible, prov reports no change for "
		 "`password_lock: false` on an account without a password, which stays locked, or "
		 "for a `password_expire_account_disable` that is already set. The tests use a "
		 "stand-in for BusyBox's account tools, which Debian does not build. A new system "
		 "account gets its `expires` at once, not on the second run.",
	.example = "- user:\n"
		   "    name: deploy\n"
		   "    groups: [adm]\n"
		   "    append: true\n"
		   "    shell: /bin/bash\n",
	.params = params,
	.returns = returns,
	.flags = MODULE_ASKS_AHEAD,
	.run = run,
};
