/* Hands the task to the module of the host's package manager. */
#include "module_utils/tool.h"
#include "modules/packages/package.sh.h"
#include "modules/registry.h"

#include <string.h>

#define MANAGERS "apk,apt,dnf"

static const struct param params[] = {
	{ "name", P_RAW, .help = "A package, or a list of them." },
	{ "state", P_RAW,
	  .help = "`present`, `absent`, or another that the manager's module has." },
	{ "use", P_STR, .fallback = "auto",
	  .help = "The module to use. `auto` goes by the variable `ansible_package_use`, then the "
	          "fact `pkg_mgr`, then what the host has." },
	{ 0 }
};

/* Sets *name to NULL if no variable says. */
static bool manager_from_variables(struct call *call, const char **name)
{
	const struct value *found;

	if (!call->controller->variable(call, "ansible_package_use", &found))
		return false;
	*name = value_c(found);
	if (*name && strcmp(*name, "auto") != 0)
		return true;
	*name = NULL;
	/* The facts are not those of a delegate. */
	if (strcmp(call->host, call->target->name) != 0)
		return true;
	if (!call->controller->variable(call, "ansible_facts.pkg_mgr", &found))
		return false;
	*name = value_c(found);
	return true;
}

static const char *find_manager(struct call *call)
{
	struct question question = SCRIPT_QUESTION(call, package_find_manager);
	const char *name = arg_c(call, "use");

	if (arg_is(call, "use", "auto") && !manager_from_variables(call, &name))
		return NULL;
	if (name && strcmp(name, "unknown") != 0)
		return name;
	if (!tool_ask(call, &question, 1))
		return NULL;
	if (question.reply.status == 0)
		return arena_dup(call->arena, str_trim(question.reply.out));
	call_fail(call, "Could not detect a package manager on the host");
	error_hint(call->error, "name its module with `use`");
	return NULL;
}

static bool run(struct call *call)
{
	struct value *given = value_in(call->arena, value_copy(call->args));
	const char *name = find_manager(call);
	const struct module *manager = name ? module_find(str_c(name)) : NULL;

	if (!name)
		return false;
	/* Only the task may name another module: a host could pick one that runs here. */
	if (!manager || manager == call->module ||
	    !(str_in_words(str_c(manager->name), MANAGERS) || arg_is(call, "use", name)))
		return error_of(call->error, ERROR_UNSUPPORTED, arg_loc(call, "use"),
		                "Could not find a matching action for the \"%s\" package manager.",
		                name);
	map_remove(given, STR("use"));
	return call_module(call, manager, given);
}

const struct module module_package = {
	.name = "package",
	.summary = "Install and remove packages with the host's own package manager.",
	.notes = "Other parameters go to that manager's module, whose result this gives: apt, dnf "
		 "or apk. Without facts, finding the manager costs a round trip.",
	.example = "- package:\n"
		   "    name: [git, curl]\n"
		   "    state: present\n",
	.params = params,
	.flags = MODULE_PACKAGES | MODULE_ASKS_AHEAD | MODULE_ANY_PARAMS,
	.variables = "ansible_package_use,ansible_facts.pkg_mgr",
	.run = run,
};
