#include "base/convert.h"
#include "modules/packages/manager.h"

#include <string.h>

static const struct package_lock apk_lock = {
	.name = "apk",
	.complaints = "Unable to lock database: temporary error,"
		      "Unable to lock database: Resource temporarily unavailable",
	.files = "/lib/apk/db/lock",
};

static const struct param params[] = {
	{ "name", P_LIST, .help = "Packages, as `foo`, `foo=1.0-r0` or `foo@edge`." },
	{ "state", P_STR, .choices = "present,absent,latest,installed,removed",
	  .fallback = "present",
	  .help = "`installed` and `removed` are other names of the first two." },
	{ "update_cache", P_BOOL, .fallback = "false", .help = "Fetch the indexes first." },
	{ "upgrade", P_BOOL, .fallback = "false", .help = "Upgrade everything." },
	{ "available", P_BOOL, .fallback = "false",
	  .help = "With `upgrade`: take what the repositories offer, even if it is older." },
	{ "no_cache", P_BOOL, .fallback = "false",
	  .help = "Keep no index or package on the host." },
	{ "repository", P_LIST, .help = "Use these repositories in place of the host's." },
	{ "world", P_STR, .fallback = "/etc/apk/world",
	  .help = "The list of packages that were asked for." },
	{ 0 }
};

static const struct returned returns[] = { { "packages", "The packages that changed." },
	                                   { "msg", "What was done." },
	                                   { "stdout", "What apk printed, if it ran." },
	                                   { "stderr", "Its complaints." },
	                                   { 0 } };

static struct value *apk_argv(struct call *call, const char *verb)
{
	struct value *argv = ARGV(call, "apk", verb, call->check ? "--simulate" : NULL,
	                          arg_bool(call, "no_cache") ? "--no-cache" : NULL);

	LIST_EACH (repository, arg(call, "repository"))
		ARGV_ADD(argv, "--repository", value_c(repository));
	if (list_len(arg(call, "repository")) > 0)
		ARGV_ADD(argv, "--repositories-file", "/dev/null");
	return argv;
}

/* apk reports each step as "(1/2) Installing NAME (VERSION)". Any of them is a change. */
static bool transact(struct call *call, struct value *argv, const struct value *names)
{
	struct value *packages = ARGV(call, NULL);
	struct str line, count, word;
	struct reply reply;

	if (names)
		list_extend(ARGV_ADD(argv, "--"), names);
	if (!manager_run(call, &apk_lock,
	                 &(struct command){ argv, .live = !call->check,
	                                    .effect = tool_effect_unless_check(call) },
	                 &reply))
		return false;
	manager_report_output(call, &reply);
	for (struct str rest = reply.out; str_next_line(&rest, &line);)
		if (str_has_prefix(line, "(") && str_split(line, ')', &count, &line) &&
		    str_next_word(&line, &word) && str_next_word(&line, &word))
			list_push(packages, value_string(word));
	result_set(call, "packages", value_retain(packages));
	if (list_len(packages) > 0)
		result_changed(call);
	if (list_len(packages) > 0 && call->diff)
		manager_report_diff(call, reply.out);
	return true;
}

static bool report(struct call *call, const char *done, const struct value *names, const char *idle)
{
	if (result_is_changed(call))
		result_set(
			call, "msg",
			value_printf("%s %s package(s)", done, list_join(call->arena, names, " ")));
	else
		result_text(call, "msg", idle);
	return true;
}

/* A bare name is also there if the list has it with a version or a tag. */
static bool is_in_world(struct str world, struct str name)
{
	struct str entry;

	while (str_next_word(&world, &entry))
		if (str_eq(str_slice(entry, 0, name.len), name) &&
		    (entry.len == name.len || strchr("@=<>~", entry.ptr[name.len])))
			return true;
	return false;
}

static bool install(struct call *call, const struct value *names)
{
	struct question asked[] = { question_read(arg_c(call, "world")), question_program("apk") };
	bool latest = package_wanted_state(call) == PACKAGE_LATEST, any_new = false;
	struct value *wanted = ARGV(call, NULL);

	if (!tool_ask(call, asked, COUNT_OF(asked)))
		return false;
	if (asked[1].reply.status != 0)
		return tool_missing(call, "apk");
	if (!tool_answered(call, &asked[0]))
		return false;
	LIST_EACH (name, names) {
		bool is_new = !is_in_world(asked[0].reply.out, value_str(name));

		any_new |= is_new;
		if (is_new || latest)
			list_push(wanted, value_retain(name));
	}
	if (list_len(wanted) > 0 &&
	    !transact(call, ARGV_ADD(apk_argv(call, "add"), latest ? "--upgrade" : NULL), wanted))
		return false;
	if (any_new)
		result_changed(call);
	return report(call, "installed", wanted, "package(s) already installed");
}

/* Adds to `found` those of the names that are installed. */
static bool find_installed(struct call *call, const struct value *names, struct value *found)
{
	struct question *asked = arena_alloc(call->arena, list_len(names) * sizeof(*asked));

	LIST_EACH (name, names)
		asked[name_index] = question_tool(
			ARGV(call, "apk", "info", "--installed", "--", value_c(name)));
	if (!tool_ask(call, asked, list_len(names)) || !tool_found(call, asked))
		return false;
	LIST_EACH (name, names)
		if (asked[name_index].reply.status == 0)
			list_push(found, value_retain(name));
	return true;
}

static bool uninstall(struct call *call, const struct value *names)
{
	struct value *installed = ARGV(call, NULL), *left = ARGV(call, NULL);

	if (!find_installed(call, names, installed))
		return false;
	if (list_len(installed) > 0) {
		if (!transact(call, ARGV_ADD(apk_argv(call, "del"), "--purge"), installed) ||
		    (!call->check && !find_installed(call, installed, left)))
			return false;
		/* apk keeps what another package needs, and calls that success. */
		if (list_len(left) > 0)
			return call_fail(call, "failed to remove %s package(s)",
			                 list_join(call->arena, left, " "));
		result_changed(call);
	}
	return report(call, "removed", installed, "package(s) already removed");
}

static bool upgrade(struct call *call)
{
	if (!transact(call,
	              ARGV_ADD(apk_argv(call, "upgrade"),
	                       arg_bool(call, "available") ? "--available" : NULL),
	              NULL))
		return false;
	result_text(call, "msg",
	            result_is_changed(call) ? "upgraded packages" : "packages already upgraded");
	return true;
}

static bool run(struct call *call)
{
	const struct value *names = manager_list_arg(call, "name");
	struct reply reply = { .out = STR(""), .err = STR("") };

	if (arg_bool(call, "update_cache") && !call->check &&
	    !manager_run(call, &apk_lock, &(struct command){ apk_argv(call, "update") }, &reply))
		return false;
	if (arg_bool(call, "upgrade"))
		return upgrade(call);
	if (list_len(names) > 0)
		return package_wanted_state(call) == PACKAGE_ABSENT ? uninstall(call, names)
		                                                    : install(call, names);
	if (arg_bool(call, "update_cache")) {
		result_changed(call);
		result_text(call, "msg", "updated repository indexes");
		manager_report_output(call, &reply);
	}
	return true;
}

const struct module module_apk = {
	.name = "apk",
	.collection = "community.general",
	.summary = "Install, upgrade and remove packages on Alpine.",
	.notes = "Tested against a stand-in that follows apk's documented behaviour, not against "
		 "apk itself. Check mode does not fetch the indexes. `latest` on a virtual package "
		 "upgrades what `apk add --upgrade` does.",
	.example = "- apk:\n"
		   "    name: [nginx, curl]\n"
		   "    update_cache: true\n",
	.params = params,
	.exclusive = "name,upgrade",
	.one_of = "name,update_cache,upgrade",
	.returns = returns,
	.flags = MODULE_PACKAGES | MODULE_ASKS_AHEAD,
	.run = run,
};
