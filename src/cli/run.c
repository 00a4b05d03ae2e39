#include "base/json.h"
#include "base/path.h"
#include "cli/project_flags.h"
#include "cli/session_flags.h"
#include "modules/control/flow.h"
#include "modules/registry.h"
#include "runner/adhoc.h"
#include "runner/findings.h"
#include "runner/outputs.h"
#include "runner/remote.h"

static const struct flag module_flags[] = {
	{ "module-name", 'm', "MODULE", "the module to run (command)" },
	{ "args", 'a', "ARGS", "its arguments: a=1 b=2, a JSON object, or a command line" },
	{ "background", 'B', "SECONDS", "run it as an async job with this time limit" },
	{ "poll", 'P', "SECONDS", "how often to ask about the job (15); 0 does not wait" },
	{ "task-timeout", 0, "SECONDS", "fail a host that takes longer" },
	{ "one-line", 'o', NULL, "one line for each host" },
	{ "tree", 't', "DIR", "also save each host's result there, as JSON" },
	{ "list-hosts", 0, NULL, "only list the hosts that match" },
	{ "playbook-dir", 0, "DIR", "where group_vars, roles, library and files are (.)" },
	{ "flush-cache", 0, NULL,
	  "first forget the hosts' cached facts, and the inventory's cache" },
	VARIABLE_FLAGS,
	{ 0 },
};

static const char *module_name(const struct value *given)
{
	return flag_count(given, "module-name") ? flag_text(given, "module-name") : "command";
}

static struct value *parse_arguments(const char *text)
{
	struct error ignored;
	struct value *json = json_parse(str_c(text), NULL, true, &ignored);

	if (value_is(json, V_MAP))
		return json;
	value_release(json);
	return value_trusted(str_c(text), NO_LOC);
}

static bool configure(struct session *session, const struct value *given, const char *pattern,
                      struct value *request)
{
	struct config *config = &session->config;
	int64_t limit = 0, poll = ADHOC_POLL_SECONDS;

	if (!session_configure(session, given) ||
	    !remote_check_flags(&session->flags, &session->error) ||
	    !session_take_number(session, given, "background", 0, &limit) ||
	    !session_take_number(session, given, "poll", 0, &poll) ||
	    !session_take_number(session, given, "task-timeout", 0, &config->task_timeout))
		return false;
	map_set(request, "host_pattern", value_trusted(str_c(pattern), NO_LOC));
	map_set(request, "module", value_cstring(module_name(given)));
	map_set(request, "args", parse_arguments(flag_text(given, "args")));
	map_set(request, "background", value_int(limit));
	map_set(request, "poll", value_int(poll));
	if (flag_text(given, "playbook-dir"))
		config->playbook_dir =
			path_absolute(&session->arena, flag_text(given, "playbook-dir"));
	config->run_tags = config->skip_tags = value_in(&session->arena, value_list());
	session->report.is_adhoc = true;
	session->report.one_line = flag_count(given, "one-line") > 0;
	session->report.tree = flag_text(given, "tree");
	report_start(&session->report);
	outputs_start(session, NULL);
	return true;
}

static enum exit_status list_hosts(struct session *session, const char *pattern)
{
	struct vec *hosts = arena_vec(&session->arena);

	if (!inventory_match(session->inventory, str_c(pattern), true, hosts, &session->error))
		return exit_with(&session->error);
	report_print("  hosts (%zu):\n", hosts->len);
	VEC_EACH (const struct host, host, hosts)
		report_print("    %s\n", host->name);
	return EXIT_OK;
}

static enum exit_status check_module(const struct value *given)
{
	const char *name = module_name(given);
	const struct module *module = module_find(str_c(name));

	if (module == &module_import_playbook)
		usage_error("'%s' is not a valid action for ad hoc runs: use prov play", name);
	else if (module && module->flags & MODULE_COMMAND_LINE &&
	         str_c(flag_text(given, "args")).len == 0)
		usage_error(
			"No argument passed to %s module: give one with -a, or a module with -m",
			name);
	else
		return EXIT_OK;
	return EXIT_BAD_OPTIONS;
}

static enum exit_status play(struct session *session, const struct value *request)
{
	struct loader loader = run_loader(session->run);
	struct validation validation = { loader.project, &session->arena };
	struct vec *plays = arena_vec(&session->arena), *playbooks = arena_vec(&session->arena);
	const char *directory = session->config.playbook_dir;

	adhoc_load(&loader, request, directory ? directory : ".", plays);
	vec_push(playbooks, plays);
	/* To Ansible, a module that is unknown or badly called has failed on every host. */
	if (findings_report(&loader, &validation, false) != EXIT_OK)
		return EXIT_HOST_FAILED;
	if (!remote_is_wanted(&session->flags))
		return session_play(session, playbooks);
	validate_plays(&validation, plays);
	return remote_play_adhoc(session);
}

static enum exit_status run(const struct value *given, const struct value *operands)
{
	const char *pattern = value_c(list_at(operands, 0));
	bool only_lists = flag_count(given, "list-hosts") > 0;
	struct session session;

	if (list_len(operands) != 1 || !*pattern)
		return usage_error(
			"name one pattern of hosts: prov run web -i hosts -a 'uname -r'");

	enum exit_status status = only_lists ? EXIT_OK : check_module(given);

	if (status != EXIT_OK)
		return status;

	struct value *request = value_map();

	if (!configure(&session, given, pattern, request) || !session_start(&session))
		status = exit_with(&session.error);
	else
		status = only_lists ? list_hosts(&session, pattern) : play(&session, request);
	session_close(&session);
	value_release(request);
	return status;
}

const struct subcommand subcommand_adhoc = {
	.name = "run",
	.usage = "PATTERN [-m MODULE] [-a ARGS] [-i INVENTORY] [FLAGS]",
	.summary = "Run one module or command on the hosts that match",
	.flags = { module_flags, inventory_flags, run_flags, vault_flags, remote_flags },
	.run = run,
};
