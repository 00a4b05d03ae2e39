/* rpm says what is installed, which is quick; dnf runs only if there may be work for it. */
#include "base/convert.h"
#include "http/url.h"
#include "modules/packages/dnf_command.h"
#include "modules/packages/staging.h"

#include <fnmatch.h>
#include <string.h>

static const struct param params[] = {
	{ "name", P_LIST, .aliases = "pkg",
	  .help = "Packages, as `foo`, `foo-1.0` or `foo >= 1.0`, with wildcards; things that they "
	          "provide; `@group` or `@module:stream`; .rpm files on the host, or their URLs." },
	{ "state", P_STR, .choices = "absent,present,installed,removed,latest",
	  .help = "`present` by default, or `absent` with `autoremove`." },
	{ "list", P_STR, .never_first = "-",
	  .help = "Only list: `installed`, `available`, `updates`, `repos`, or a package." },
	{ "update_cache", P_BOOL, .aliases = "expire-cache", .fallback = "false",
	  .help = "Refresh the metadata first." },
	{ "update_only", P_BOOL, .fallback = "false",
	  .help = "With `latest`: skip what is not installed." },
	{ "security", P_BOOL, .fallback = "false",
	  .help = "With `latest`: only security updates." },
	{ "bugfix", P_BOOL, .fallback = "false", .help = "With `latest`: only bug fixes." },
	{ "autoremove", P_BOOL, .fallback = "false",
	  .help = "Remove dependencies that nothing needs any more." },
	{ "allow_downgrade", P_BOOL, .fallback = "false",
	  .help = "Let a named version replace a later one." },
	{ "allowerasing", P_BOOL, .fallback = "false",
	  .help = "Remove packages that are in the way." },
	{ "best", P_BOOL, .help = "Fail unless the latest version can be installed." },
	{ "nobest", P_BOOL, .help = "The opposite of `best`." },
	{ "skip_broken", P_BOOL, .fallback = "false",
	  .help = "Skip packages that are missing or cannot be installed." },
	{ "install_weak_deps", P_BOOL, .fallback = "true",
	  .help = "Install recommended packages too." },
	{ "exclude", P_LIST, .help = "Packages to leave alone." },
	{ "disable_excludes", P_STR,
	  .help = "Ignore the configured excludes of `all`, `main` or a repository." },
	{ "enablerepo", P_LIST, .help = "Repositories to use for this task." },
	{ "disablerepo", P_LIST, .help = "Repositories to leave out." },
	{ "enable_plugin", P_LIST, .help = "Plugins to use for this task." },
	{ "disable_plugin", P_LIST, .help = "Plugins to leave out." },
	{ "disable_gpg_check", P_BOOL, .fallback = "false",
	  .help = "Accept packages without a trusted signature." },
	{ "sslverify", P_BOOL, .fallback = "true",
	  .help = "Check the certificates of repositories." },
	{ "validate_certs", P_BOOL, .fallback = "true",
	  .help = "Check the certificate of a URL in `name`." },
	{ "download_only", P_BOOL, .fallback = "false",
	  .help = "Fetch the packages, and install none." },
	{ "download_dir", P_STR, .help = "Where to put them." },
	{ "cacheonly", P_BOOL, .fallback = "false", .help = "Use only what is cached." },
	{ "conf_file", P_STR, .fits = FITS_LINE, .help = "A configuration file on the host." },
	{ "installroot", P_STR, .fallback = "/", .help = "The root of the system to manage." },
	{ "releasever", P_STR, .help = "The release to take packages from." },
	{ "lock_timeout", P_INT, .fallback = "30",
	  .help = "Seconds to wait while another process holds a lock of dnf or rpm." },
	{ "use_backend", P_STR, .choices = "auto,dnf,dnf4,dnf5,yum,yum4", .fallback = "auto",
	  .help = "`dnf5` prefers that program. Otherwise it is dnf, or yum where there is no "
	          "dnf." },
	{ "auto_install_module_deps", P_BOOL, .fallback = "true",
	  .help = "No effect: only the programs are needed." },
	{ "install_repoquery", P_BOOL, .fallback = "true", .help = "No effect, likewise." },
	{ 0 }
};

static const struct returned returns[] = {
	{ "results", "A line for each package that came or went; for `list`, a mapping for each." },
	{ "msg", "`Nothing to do`, if so." },
	{ "rc", "0, or the status of a dnf that failed." },
	{ "failures", "The names that could not be found." },
	{ 0 }
};

struct dnf_task {
	struct call *call;
	struct dnf dnf;
	struct staging staging;
	struct vec *installed; /* struct rpm_package */
	struct str unprovided; /* rpm's lines about names that nothing installed provides */
	struct value *install, *upgrade, *remove, *results;
};

static bool is_removal(const struct call *call)
{
	return arg(call, "state") ? package_wanted_state(call) == PACKAGE_ABSENT
	                          : arg_bool(call, "autoremove");
}

static bool is_file(const char *spec)
{
	return url_has_scheme(spec) || str_has_suffix(str_c(spec), ".rpm");
}

/* Whether `rpm --whatprovides` can answer for it. */
static bool is_capability(const char *spec)
{
	return !is_file(spec) && !manager_has_wildcard(spec) && !strpbrk(spec, "@<=> ");
}

static struct question installed_question(struct call *call)
{
	return question_tool(ARGV_ADD(rpm_query_argv(call), "--all", "--queryformat", RPM_LINE));
}

static bool inspect(struct dnf_task *task, const struct value *specs)
{
	enum { PROGRAM, INSTALLED, PROVIDED, QUESTIONS };
	struct call *call = task->call;
	struct value *provided =
		ARGV_ADD(rpm_query_argv(call), "--queryformat", "", "--whatprovides");
	struct question asked[QUESTIONS] = { dnf_question(call), installed_question(call) };

	LIST_EACH (spec, specs) {
		if (str_has_prefix(value_str(spec), "-"))
			return call_fail_arg(call, "name",
			                     "No package %s available: no name starts with a dash",
			                     value_c(spec));
		if (is_capability(value_c(spec)))
			asked[PROVIDED] = question_tool(ARGV_ADD(provided, value_c(spec)));
	}
	if (!tool_ask(call, asked, QUESTIONS) || !dnf_choose(call, &asked[PROGRAM], &task->dnf) ||
	    !tool_answered(call, &asked[INSTALLED]))
		return false;
	task->installed = rpm_read_list(call->arena, asked[INSTALLED].reply.out);
	task->unprovided = str_c(arena_printf(call->arena, "%s%s", asked[PROVIDED].reply.out.ptr,
	                                      asked[PROVIDED].reply.err.ptr));
	return true;
}

static bool is_provided(const struct dnf_task *task, const char *spec)
{
	static const char *const denials[][2] = { { "no package provides ", "\n" },
		                                  { "file ", ": " },
		                                  { "file ", " is not owned" } };

	for (size_t i = 0; i < COUNT_OF(denials); i++)
		if (str_contains(task->unprovided,
		                 arena_printf(task->call->arena, "%s%s%s", denials[i][0], spec,
		                              denials[i][1])))
			return false;
	return is_capability(spec);
}

static bool any_installed(const struct dnf_task *task, const char *spec,
                          bool (*test)(struct arena *, const struct rpm_package *, const char *))
{
	VEC_EACH (struct rpm_package, package, task->installed)
		if (test(task->call->arena, package, spec))
			return true;
	return false;
}

static bool is_superseded(const struct dnf_task *task, const char *spec)
{
	return !arg_bool(task->call, "allow_downgrade") &&
	       any_installed(task, spec, rpm_supersedes);
}

static bool plan_file(struct dnf_task *task, const char *source)
{
	struct call *call = task->call;
	struct value *paths = ARGV(call, NULL);

	if (!staging_add(&task->staging, source, paths))
		return false;

	const char *path = value_c(list_at(paths, 0));
	struct question question =
		question_tool(ARGV_ADD(rpm_query_argv(call), "--queryformat", RPM_LINE,
	                               "--nomanifest", "--package", path));

	if (!tool_ask(call, &question, 1) || !tool_answered(call, &question))
		return false;

	const struct rpm_package *package = rpm_read_line(call->arena, &question.reply.out);

	if (!package)
		return call_fail_arg(call, "name", "rpm finds no package in %s", path);

	bool installed = any_installed(task, package->full_name, rpm_matches);

	if (is_removal(call) && installed)
		ARGV_ADD(task->remove, package->full_name);
	if (is_removal(call) || installed || is_superseded(task, package->full_name))
		return true;
	if (!arg_bool(call, "update_only") || any_installed(task, package->name, rpm_matches))
		ARGV_ADD(task->install, path);
	return true;
}

/* A file or a capability such as perl(DBI), which cannot be the name of a package. */
static bool is_never_a_name(const char *spec)
{
	return strpbrk(spec, "/(") != NULL;
}

/* dnf gets exact packages: given a name, dnf 4 would remove whatever provides it. */
static bool plan_removal(struct dnf_task *task, const char *spec)
{
	struct call *call = task->call;
	const struct vec *doomed = rpm_select(call->arena, task->installed, spec);

	if (is_never_a_name(spec) && is_provided(task, spec)) {
		struct question question = question_tool(ARGV_ADD(
			rpm_query_argv(call), "--queryformat", RPM_LINE, "--whatprovides", spec));

		if (!tool_ask(call, &question, 1) || !tool_answered(call, &question))
			return false;
		doomed = rpm_read_list(call->arena, question.reply.out);
	}
	VEC_EACH (struct rpm_package, package, doomed)
		ARGV_ADD(task->remove, package->full_name);
	ARGV_ADD(task->remove, spec[0] == '@' ? spec : NULL);
	return true;
}

/*
 * For a wildcard or a provided name that something installed answers to. Only dnf knows what else
 * it matches, and `dnf install` of the name itself would upgrade what is there.
 */
static bool plan_the_rest(struct dnf_task *task, const char *spec)
{
	struct arena *arena = task->call->arena;
	struct value *seen = value_in(arena, value_map());
	const struct vec *offered;

	if (task->dnf.kind == DNF_YUM) {
		ARGV_ADD(task->install, spec);
		return true;
	}
	if (!(offered = dnf_available(&task->dnf, spec)))
		return false;
	VEC_EACH (struct rpm_package, package, task->installed)
		if (rpm_matches(arena, package, spec))
			map_set(seen, package->name, value_null());
	offered = rpm_select(arena, offered, spec);
	VEC_EACH (struct rpm_package, package, offered) {
		const char *wanted = fnmatch(spec, package->name, 0) == 0 ? package->name : spec;

		if (map_get(seen, package->name) || map_get(seen, wanted) ||
		    str_in_words(str_c(package->architecture), "src,nosrc"))
			continue;
		map_set(seen, wanted, value_null());
		ARGV_ADD(task->install, wanted);
	}
	return true;
}

static bool plan_name(struct dnf_task *task, const char *spec)
{
	struct call *call = task->call;
	bool latest = package_wanted_state(call) == PACKAGE_LATEST, is_group = spec[0] == '@';
	bool matched = !is_group && any_installed(task, spec, rpm_matches);
	bool installed = matched || is_provided(task, spec);

	if (is_removal(call))
		return plan_removal(task, spec);
	if (latest && (installed || (is_group && !call->check)))
		ARGV_ADD(task->upgrade, spec);
	if ((latest && arg_bool(call, "update_only")) || is_superseded(task, spec))
		return true;
	if (!installed)
		ARGV_ADD(task->install, spec);
	else if (manager_has_wildcard(spec) || !(matched || is_never_a_name(spec)))
		return plan_the_rest(task, spec);
	return true;
}

static void add_missing(struct value *results, const char *outcome, const struct vec *packages,
                        const struct vec *others)
{
	struct value *known = value_map();

	VEC_EACH (struct rpm_package, other, others)
		map_set(known, other->full_name, value_null());
	VEC_EACH (struct rpm_package, package, packages)
		if (!map_get(known, package->full_name))
			list_push(results, value_printf("%s: %s", outcome, package->full_name));
	value_release(known);
}

static bool record_changes(struct dnf_task *task)
{
	struct call *call = task->call;
	struct question question = installed_question(call);

	if (!tool_ask(call, &question, 1) || !tool_answered(call, &question))
		return false;

	const struct vec *now = rpm_read_list(call->arena, question.reply.out);

	add_missing(task->results, "Installed", now, task->installed);
	add_missing(task->results, "Removed", task->installed, now);
	return true;
}

static bool carry_out(struct dnf_task *task, bool upgrade_all)
{
	struct call *call = task->call;
	const struct {
		const char *verb;
		const struct value *specs;
		bool without_specs;
	} steps[] = { { "install", task->install },
		      { "upgrade", upgrade_all ? NULL : task->upgrade, upgrade_all },
		      { "remove", task->remove },
		      { "autoremove", NULL, arg_bool(call, "autoremove") && is_removal(call) } };
	bool ran = false;

	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		if (list_len(steps[i].specs) == 0 && !steps[i].without_specs)
			continue;
		if (!dnf_transact(&task->dnf, steps[i].verb, steps[i].specs, task->results))
			return false;
		ran = true;
	}
	return !ran || call->check || record_changes(task);
}

static bool settle(struct dnf_task *task, const struct value *specs)
{
	bool upgrade_all = false;

	LIST_EACH (spec, specs) {
		if (package_wanted_state(task->call) == PACKAGE_LATEST &&
		    str_is(value_str(spec), "*"))
			upgrade_all = true;
		else if (!(is_file(value_c(spec)) ? plan_file : plan_name)(task, value_c(spec)))
			return false;
	}
	return carry_out(task, upgrade_all);
}

static void report(struct dnf_task *task, const struct value *specs)
{
	struct call *call = task->call;
	const char *message =
		call->check ? "Check mode: No changes made, but would have if not in check mode"
			    : "";

	if (list_len(task->results) > 0)
		result_changed(call);
	if (!result_is_changed(call))
		message = list_len(specs) == 0 && arg_bool(call, "update_cache") ? "Cache updated"
		                                                                 : "Nothing to do";
	else if (call->diff)
		manager_report_diff(call, str_c(list_join(call->arena, task->results, "\n")));
	result_text(call, "msg", message);
	result_int(call, "rc", 0);
}

static bool run(struct call *call)
{
	const struct value *specs = manager_list_arg(call, "name");
	struct dnf_task task = { call,
		                 .staging = { call, .suffix = ".rpm" },
		                 .install = ARGV(call, NULL),
		                 .upgrade = ARGV(call, NULL),
		                 .remove = ARGV(call, NULL),
		                 .results = value_list() };

	result_set(call, "results", task.results);
	if (arg_bool(call, "autoremove") && !is_removal(call))
		return call_fail_arg(call, "autoremove",
		                     "Autoremove should be used alone or with state=absent");
	if (!inspect(&task, specs) || (arg_bool(call, "update_cache") && !dnf_refresh(&task.dnf)))
		return false;
	if (arg(call, "list"))
		return dnf_list(&task.dnf);
	if (!staging_end(&task.staging, settle(&task, specs)))
		return false;
	report(&task, specs);
	return true;
}

const struct module module_dnf = {
	.name = "dnf",
	.aliases = "dnf5,yum",
	.summary = "Install, upgrade and remove packages on Red Hat, Fedora and their kin.",
	.notes = "Tested with dnf 4, and with a stand-in for dnf5 that takes the options of its "
		 "manual; not with yum 3. `absent` removes a package for what it provides only if "
		 "that is a path or has parentheses, as in `perl(DBI)`. A wildcard stands for a "
		 "version only after a digit: `py3-*` never means py3, but `py3-3.*` does. "
		 "`results` lists only packages, and in check mode leaves out those "
		 "that an upgrade replaces. Check mode lets dnf refresh stale metadata.",
	.example = "- dnf:\n"
		   "    name: [nginx, \"@Development Tools\"]\n"
		   "    enablerepo: crb\n",
	.params = params,
	.exclusive = "name,list;best,nobest",
	.returns = returns,
	.flags = MODULE_PACKAGES | MODULE_ASKS_AHEAD,
	.run = run,
};
