#include "modules/packages/apt_deb.h"
#include "modules/packages/apt_names.h"
#include "modules/packages/apt_planned.h"
#include "modules/packages/package.sh.h"

#define UPGRADE_CHOICES "dist,full,no,safe,yes"
enum upgrade { UPGRADE_DIST, UPGRADE_FULL, UPGRADE_NO, UPGRADE_SAFE, UPGRADE_YES };

static enum upgrade wanted_upgrade(const struct call *call)
{
	return (enum upgrade)arg_choice(call, "upgrade", UPGRADE_CHOICES);
}

static const struct param params[] = {
	{ "name", P_LIST, .aliases = "package,pkg",
	  .help = "Packages, as `foo`, `foo=1.0` or `foo>=1.0`. Names and versions take "
	          "wildcards." },
	{ "state", P_STR, .choices = "absent,build-dep,fixed,latest,present,installed,removed",
	  .fallback = "present",
	  .help = "`build-dep` installs what building them needs, and `fixed` also repairs broken "
	          "dependencies. `installed` and `removed` are old names." },
	{ "deb", P_PATH, .help = "A package file on the host, or its URL." },
	{ "upgrade", P_STR, .choices = UPGRADE_CHOICES,
	  .help = "Upgrade everything. `dist` and `full` may remove packages to do so." },
	{ "update_cache", P_BOOL, .aliases = "update-cache",
	  .help = "Fetch the package lists first." },
	{ "cache_valid_time", P_INT, .fallback = "0",
	  .help = "Fetch the lists only if they are older than this many seconds." },
	{ "default_release", P_STR, .aliases = "default-release",
	  .help = "The release to prefer." },
	{ "install_recommends", P_BOOL, .aliases = "install-recommends",
	  .help = "Install recommended packages too. By default the host's settings decide." },
	{ "only_upgrade", P_BOOL, .fallback = "false",
	  .help = "Skip packages that are not installed." },
	{ "purge", P_BOOL, .fallback = "false",
	  .help = "Remove configuration files with a package." },
	{ "autoremove", P_BOOL, .fallback = "false",
	  .help = "Remove dependencies that nothing needs any more." },
	{ "autoclean", P_BOOL, .fallback = "false",
	  .help = "Delete downloaded packages that no source offers any more." },
	{ "clean", P_BOOL, .fallback = "false", .help = "Delete all downloaded packages." },
	{ "fail_on_autoremove", P_BOOL, .fallback = "false",
	  .help = "Fail rather than remove a package to make way." },
	{ "allow_downgrade", P_BOOL, .aliases = "allow-downgrade,allow_downgrades,allow-downgrades",
	  .fallback = "false", .help = "Let an older version replace the installed one." },
	{ "allow_unauthenticated", P_BOOL, .aliases = "allow-unauthenticated", .fallback = "false",
	  .help = "Accept packages without a trusted signature." },
	{ "allow_change_held_packages", P_BOOL, .fallback = "false",
	  .help = "Change packages that are on hold." },
	{ "force", P_BOOL, .fallback = "false",
	  .help = "Allow all three of those, and the removal of essential packages." },
	{ "dpkg_options", P_STR, .fallback = "force-confdef,force-confold",
	  .help = "Options for dpkg, without their dashes and separated by commas." },
	{ "policy_rc_d", P_INT,
	  .help = "Have policy-rc.d give this status meanwhile. 101 keeps services from "
	          "starting." },
	{ "lock_timeout", P_INT, .fallback = "60",
	  .help = "Seconds to wait while another process holds a lock of apt or dpkg." },
	{ "force_apt_get", P_BOOL, .fallback = "false",
	  .help = "No effect: apt-get is always used." },
	{ "auto_install_module_deps", P_BOOL, .fallback = "true",
	  .help = "No effect: nothing but apt is needed." },
	{ 0 }
};

static const struct returned returns[] = {
	{ "cache_updated", "Whether fetching changed the package lists." },
	{ "cache_update_time", "When they last changed, in seconds since 1970." },
	{ "stdout", "What apt-get printed, if it ran." },
	{ "stderr", "Its complaints." },
	{ 0 }
};

enum { ASK_LISTS_TIME = APT_QUESTIONS, ASK_CLOCK, QUESTIONS };

struct lists {
	int64_t time;
	bool updated;
};

static int64_t number_in(const struct question *question)
{
	int64_t number;

	return str_to_int(str_trim(question->reply.out), 10, &number) && number > 0 ? number : 0;
}

static bool wants_update(const struct call *call)
{
	return arg_bool(call, "update_cache") || arg_int(call, "cache_valid_time") != 0;
}

/* Answers the questions, from package lists as fresh as the task wants them. */
static bool ask(struct call *call, struct question asked[QUESTIONS], struct lists *lists)
{
	int64_t valid = arg_int(call, "cache_valid_time");

	asked[ASK_LISTS_TIME] = SCRIPT_QUESTION(call, package_apt_lists_time);
	asked[ASK_CLOCK] = question_tool(valid > 0 ? ARGV(call, "date", "+%s") : NULL);
	if (!tool_ask(call, asked, QUESTIONS))
		return false;
	*lists = (struct lists){ number_in(&asked[ASK_LISTS_TIME]) };
	if (!wants_update(call) ||
	    (valid > 0 && number_in(&asked[ASK_CLOCK]) - lists->time < valid))
		return true;
	lists->updated = call->check;
	if (call->target->simulation)
		apt_planned_update(call);
	if (call->check)
		return true;
	if (!apt_update(call) || !tool_ask(call, asked, QUESTIONS))
		return false;
	lists->updated = number_in(&asked[ASK_LISTS_TIME]) != lists->time;
	lists->time = number_in(&asked[ASK_LISTS_TIME]);
	return true;
}

static void report_lists(struct call *call, const struct lists *lists)
{
	result_bool(call, "cache_updated", lists->updated);
	result_int(call, "cache_update_time", lists->time);
}

static bool run_with_message(struct call *call, const struct value *argv)
{
	if (!apt_get_run(call, argv))
		return false;
	result_set(call, "msg", value_retain(map_get(call->result, "stdout")));
	return true;
}

static bool upgrade(struct call *call)
{
	struct value *argv = apt_get_install_argv(call);

	if (wanted_upgrade(call) == UPGRADE_DIST || wanted_upgrade(call) == UPGRADE_FULL)
		ARGV_ADD(argv, "dist-upgrade");
	else
		ARGV_ADD(argv, "upgrade", "--with-new-pkgs");
	return run_with_message(call, argv);
}

static bool tidy(struct call *call, const char *verb)
{
	return apt_get_run(call, ARGV_ADD(apt_get_argv(call),
	                                  arg_bool(call, "purge") ? "--purge" : NULL, verb));
}

static bool install_build_dependencies(struct call *call, const struct value *names)
{
	struct value *argv = ARGV_ADD(apt_get_install_argv(call), "build-dep", "--");

	list_extend(argv, names);
	return apt_get_run(call, argv);
}

static bool is_removal(const struct call *call)
{
	return package_wanted_state(call) == PACKAGE_ABSENT;
}

static bool settle_names(struct call *call, const struct value *names)
{
	struct question asked[QUESTIONS] = { 0 };
	struct lists lists;

	if (package_wanted_state(call) != PACKAGE_BUILD_DEP)
		apt_names_ask(call, names, asked);
	if (!ask(call, asked, &lists))
		return false;
	if (is_removal(call))
		return apt_names_remove(call, names, asked);
	report_lists(call, &lists);
	return package_wanted_state(call) == PACKAGE_BUILD_DEP
	               ? install_build_dependencies(call, names)
	               : apt_names_install(call, names, asked);
}

/* A task that names no package. Fetching the lists is a change only here. */
static bool maintain(struct call *call)
{
	struct question asked[QUESTIONS] = { 0 };
	struct lists lists;

	if (!ask(call, asked, &lists))
		return false;
	if (wants_update(call) && (arg_bool(call, "autoremove") || arg_bool(call, "autoclean")))
		result_warn(call, "as in Ansible, a task that only fetches the package lists skips "
		                  "autoremove and autoclean: give them a task of their own");
	else if ((arg_bool(call, "autoremove") && !tidy(call, "autoremove")) ||
	         (arg_bool(call, "autoclean") && !tidy(call, "autoclean")))
		return false;
	if (arg_bool(call, "clean") || lists.updated)
		result_changed(call);
	if (call->target->simulation && lists.updated && !arg_bool(call, "clean"))
		simulation_doubt(call->target->simulation, DOUBT_ALWAYS,
		                 "only fetching the package lists tells whether they change");
	if (wants_update(call) || !(map_get(call->result, "stdout") || is_removal(call)))
		report_lists(call, &lists);
	return true;
}

static bool refresh(struct call *call)
{
	struct question asked[QUESTIONS] = { 0 };
	struct lists lists;

	return !wants_update(call) || ask(call, asked, &lists);
}

static bool run(struct call *call)
{
	const struct value *names = arg(call, "name");
	bool everything =
		package_wanted_state(call) == PACKAGE_LATEST && list_has_string(names, STR("*"));

	if (str_in_words(arg_str(call, "state"), "installed,removed"))
		result_warn(call, "state '%s' is an old name that Ansible now refuses: write '%s'",
		            arg_c(call, "state"), is_removal(call) ? "absent" : "present");
	if (everything && list_len(names) > 1)
		return call_fail_arg(call, "name",
		                     "unable to install additional packages when upgrading all "
		                     "installed packages");
	if (arg_bool(call, "clean") &&
	    !run_with_message(call, ARGV_ADD(apt_get_argv(call), "clean")))
		return false;
	if (everything || (arg(call, "upgrade") && wanted_upgrade(call) != UPGRADE_NO))
		return refresh(call) && upgrade(call) && apt_planned_doubt_upgrades(call);
	if (arg_str(call, "deb").len > 0)
		return refresh(call) && apt_deb_install(call);
	if (list_len(names) > 0 || package_wanted_state(call) == PACKAGE_FIXED)
		return settle_names(call, names) && (package_wanted_state(call) != PACKAGE_LATEST ||
		                                     apt_planned_doubt_upgrades(call));
	return maintain(call);
}

const struct module module_apt = {
	.name = "apt",
	.summary = "Install, upgrade and remove packages on Debian and Ubuntu.",
	.notes =
		"Upgrades use apt-get even where aptitude is installed. `deb` is installed by "
		"apt-get too, so its dependencies count as automatically installed. `state: fixed` "
		"repairs the host even if every named package is installed, where Ansible does "
		"nothing.",
	.example = "- apt:\n"
		   "    name: [nginx, curl]\n"
		   "    cache_valid_time: 3600\n",
	.params = params,
	.shared_params = apt_update_params,
	.exclusive = "deb,name,upgrade",
	.returns = returns,
	.flags = MODULE_PACKAGES | MODULE_ASKS_AHEAD,
	.run = run,
};
