#include "cli/galaxy.h"

#include "cli/options.h"
#include "report/report.h"

static const struct flag flags[] = {
	{ "role-file", 'r', "FILE", "the requirements file", "requirements-file" },
	{ "roles-path", 'p', "FOLDER", "where the roles go (the first of roles_path)" },
	{ "server", 's', "URL", "the Galaxy server", "api-server" },
	{ "force", 'f', NULL, "replace roles that are installed" },
	{ "force-with-deps", 0, NULL, "replace the roles that they depend on too" },
	{ "no-deps", 'n', NULL, "leave out the roles that they depend on" },
	{ "ignore-errors", 'i', NULL, "go on after a role that fails" },
	{ "ignore-certs", 'c', NULL, "do not check servers' certificates" },
	{ "keep-scm-meta", 'g', NULL, "keep the .git of roles from git" },
	{ "verbose", 'v', NULL, "show each request to the Galaxy server" },
	{ 0 },
};

static void print_line(const char *line)
{
	report_print("%s\n", line);
}

struct galaxy_install galaxy_defaults(const struct config *config)
{
	return (struct galaxy_install){
		.roles_path = value_c(list_at(config->roles_path, 0)),
		.server = config->galaxy_server,
		.avoid_public_server = config->galaxy_server_list && *config->galaxy_server_list,
		.ignore_certs = config->galaxy_ignore_certs,
		.progress = print_line,
	};
}

static enum exit_status install(struct config *config, const struct value *given,
                                const struct value *names)
{
	struct galaxy_install options = galaxy_defaults(config);
	struct error error;

	options.role_file = flag_text(given, "role-file");
	options.names = names;
	options.force = flag_count(given, "force");
	options.force_with_deps = flag_count(given, "force-with-deps");
	options.no_deps = flag_count(given, "no-deps");
	options.ignore_errors = flag_count(given, "ignore-errors");
	options.ignore_certs |= flag_count(given, "ignore-certs") > 0;
	options.keep_scm_meta = flag_count(given, "keep-scm-meta");
	options.verbose = flag_count(given, "verbose");
	if (flag_text(given, "server"))
		options.server = flag_text(given, "server");
	if (flag_text(given, "roles-path"))
		options.roles_path = flag_text(given, "roles-path");
	if (!options.roles_path || !*options.roles_path)
		return usage_error("the roles path is empty: give one with -p");
	if (!options.role_file == (list_len(names) == 0))
		return usage_error(
			"give either roles or a file: prov galaxy install -r requirements.yml");
	if (options.no_deps && options.force_with_deps)
		return usage_error("--no-deps and --force-with-deps exclude each other");
	return galaxy_install(&options, &error) ? EXIT_OK : exit_with(&error);
}

static enum exit_status run(const struct value *given, const struct value *operands)
{
	size_t verb = str_is(value_str(list_at(operands, 0)), "role") ? 1 : 0;
	struct str action = value_str(list_at(operands, verb));
	enum exit_status status;
	struct config config;
	struct error error;
	struct value *names;

	if (action.len == 0)
		return usage_error("say what to do: prov galaxy install -r requirements.yml");
	if (!str_is(action, "install"))
		return usage_error("prov galaxy only installs roles: '%s' is not supported",
		                   action.ptr);
	names = value_list();
	for (size_t i = verb + 1; i < list_len(operands); i++)
		list_push(names, value_retain(list_at(operands, i)));
	status = config_load(&config, &error) ? install(&config, given, names) : exit_with(&error);
	config_free(&config);
	value_release(names);
	return status;
}

const struct subcommand subcommand_galaxy = {
	.name = "galaxy",
	.usage = "[role] install (-r FILE | ROLE[,VERSION[,NAME]]...) [FLAGS]",
	.summary = "Install roles from git, archives or a Galaxy server",
	.flags = { flags },
	.run = run,
};
