/* Finds the host's init system and asks it about the service, in one round trip. */
#include "modules/services/manager.h"
#include "modules/services/service.sh.h"

#include <assert.h>
#include <string.h>

/* Only the first has a change to send before its questions. */
static const struct manager *const managers[] = { &systemd_manager, &openrc_manager,
	                                          &sysv_manager };

static const struct manager *manager_named(struct str name)
{
	for (size_t i = 0; i < COUNT_OF(managers); i++)
		if (str_is(name, managers[i]->name))
			return managers[i];
	return NULL;
}

static struct str use(const struct call *call)
{
	struct str name = arg_str(call, "use");

	if (!str_take_prefix(&name, "ansible.builtin."))
		str_take_prefix(&name, "ansible.legacy.");
	return str_is(name, "systemd_service") ? STR("systemd") : name;
}

/* What only another init system understands is never dropped in silence. */
static bool check_arguments(struct call *call, const struct manager *manager)
{
	bool is_systemd = manager == &systemd_manager;

	MAP_EACH (entry, call->args) {
		struct str key = value_str(entry->key);
		bool idle = is_systemd ? str_in_words(key, "pattern,runlevel,sleep,arguments")
		                       : str_in_words(key,
		                                      "daemon_reload,daemon_reexec,no_block,force");

		if (!value_truthy(entry->value))
			continue;
		if (idle || (manager == &sysv_manager && str_is(key, "runlevel")))
			result_warn(call, "Ignoring \"%s\" as it is not used in \"%s\"", key.ptr,
			            manager->name);
		else if (!is_systemd && str_in_words(key, "masked,scope") &&
		         !str_is(value_str(entry->value), "system"))
			return call_fail_arg(call, key.ptr,
			                     "'%s' needs systemd, and this host has %s", key.ptr,
			                     manager->name);
	}
	if (!is_systemd && !arg(call, "state") && !arg(call, "enabled"))
		return call_fail(call, "one of the following is required: state, enabled");
	return true;
}

/* As in Ansible, use=service passes over a systemd that is installed but not running. */
static const char *takes_any_installed(const struct call *call)
{
	return script_flag(!str_is(use(call), "service"));
}

static void restrict_to(struct call *call, const struct manager *manager, struct script *script)
{
	struct script restricted;

	if (!script->function)
		return;
	restricted = SCRIPT(call->arena, service_only_with, takes_any_installed(call),
	                    manager->name, script->function->name);
	list_extend(restricted.arguments, script->arguments);
	*script = restricted;
}

static bool detect_and_manage(struct call *call)
{
	struct service_request requests[COUNT_OF(managers)] = { 0 };
	struct question all[1 + COUNT_OF(managers) * MANAGER_QUESTIONS] = { SCRIPT_QUESTION(
		call, service_print_manager, takes_any_installed(call)) };

	for (size_t i = 0; i < COUNT_OF(managers); i++) {
		managers[i]->ask(call, &requests[i]);
		assert(i == 0 || !requests[i].change.function);
		restrict_to(call, managers[i], &requests[i].change);
		for (size_t j = 0; j < MANAGER_QUESTIONS; j++)
			restrict_to(call, managers[i], &requests[i].questions[j].script);
		memcpy(&all[1 + i * MANAGER_QUESTIONS], requests[i].questions,
		       sizeof(requests[i].questions));
	}
	if (!service_send(call, &requests[0], all, COUNT_OF(all)))
		return false;
	for (size_t i = 0; i < COUNT_OF(managers); i++) {
		memcpy(requests[i].questions, &all[1 + i * MANAGER_QUESTIONS],
		       sizeof(requests[i].questions));
		if (str_is(all[0].reply.out, managers[i]->name))
			return check_arguments(call, managers[i]) &&
			       service_settle(call, managers[i], &requests[i]);
	}
	return call_fail(call, "cannot tell which init system the host has");
}

static bool run(struct call *call)
{
	const struct manager *manager = manager_named(use(call));

	if (!arg(call, "name")) {
		if (arg(call, "state") || arg(call, "enabled") || arg(call, "masked") ||
		    !(arg(call, "daemon_reload") || arg(call, "daemon_reexec")))
			return call_fail(call, "missing required arguments: name");
		manager = &systemd_manager;
	}
	if (manager)
		return check_arguments(call, manager) && service_manage(call, manager);
	if (!str_in_words(use(call), "auto,service"))
		result_warn(call, "prov has no service manager '%s', so it uses the host's own",
		            arg_c(call, "use"));
	return service_check_name(call) && detect_and_manage(call);
}

static const struct param params[] = {
	{ "name", P_STR, .aliases = "service,unit", .help = "The service." },
	{ "daemon_reload", P_BOOL, .aliases = "daemon-reload",
	  .help = "First have systemd read its unit files again." },
	{ "use", P_STR, .fallback = "auto",
	  .help = "systemd, sysvinit or openrc, in place of what the host is found to have." },
	{ "arguments", P_STR, .aliases = "args", .help = "More words for an init script." },
	{ "pattern", P_STR,
	  .help = "For an init script without `status`: text in the command line of the running "
	          "service." },
	{ "sleep", P_INT,
	  .help = "Seconds between an init script's stop and start, in a restart." },
	{ "runlevel", P_STR,
	  .help = "The OpenRC runlevel that `enabled` concerns, if not `default`." },
	{ 0 },
};

static const struct returned returns[] = {
	{ "name", "The service." },
	{ "state", "started or stopped, with systemd and OpenRC." },
	{ "enabled", "As it was asked for, with systemd and OpenRC." },
	{ "status", "As from systemd_service or sysvinit." },
	{ 0 },
};

const struct module module_service = {
	.name = "service",
	.summary = "Start, stop or enable a service, with systemd, OpenRC or SysV scripts.",
	.notes = "The init system is found on the host, not read from the facts. `masked` and "
		 "`scope` need systemd; its other parameters draw a warning elsewhere, where "
		 "Ansible fails. OpenRC is tested with Debian's build, which cannot tell that a "
		 "service has crashed, so starting such a one is not.",
	.example = "- service:\n"
		   "    name: nginx\n"
		   "    state: started\n"
		   "    enabled: true\n",
	.params = params,
	.shared_params = systemd_params,
	.returns = returns,
	.flags = MODULE_ASKS_AHEAD,
	.run = run,
};
