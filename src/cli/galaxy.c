#include "galaxy/galaxy.h"
#include "base/convert.h"
#include "base/json.h"
#include "base/warning.h"
#include "base/yaml.h"
#include "cli/options.h"
#include "report/report.h"
#include "runner/galaxy_settings.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum list_format { LIST_HUMAN, LIST_JSON, LIST_YAML };
#define LIST_FORMATS "human,json,yaml"

static const struct flag flags[] = {
	{ "role-file", 'r', "FILE", "the requirements file", "requirements-file" },
	{ "roles-path", 'p', "DIR", "where the roles go, or after `collection` the collections" },
	{ "collections-path", 0, "DIR",
	  "where the collections go (the first of collections_path)" },
	{ "server", 's', "URL", "the Galaxy server, or its name in server_list", "api-server" },
	{ "token", 0, "TOKEN", "that server's token", "api-key" },
	{ "timeout", 0, "SECONDS", "how long to wait for a server" },
	{ "force", 'f', NULL, "replace what is installed" },
	{ "force-with-deps", 0, NULL, "replace what it depends on too" },
	{ "upgrade", 'U', NULL, "take the newest collections that fit" },
	{ "pre", 0, NULL, "take prereleases of collections too" },
	{ "no-deps", 'n', NULL, "leave out dependencies" },
	{ "offline", 0, NULL, "ask no server for collections" },
	{ "ignore-errors", 'i', NULL, "go on after one that fails" },
	{ "ignore-certs", 'c', NULL, "do not check servers' certificates" },
	{ "disable-gpg-verify", 0, NULL, "install collections without checking signatures" },
	{ "keep-scm-meta", 'g', NULL, "keep the .git of roles from git" },
	{ "format", 0, "FORMAT", "of the list: human, json or yaml" },
	{ "verbose", 'v', NULL, "show each request to the Galaxy server" },
	{ "no-cache", 0, NULL, NULL, "clear-response-cache" }, /* prov keeps no answers */
	{ 0 },
};

/* -p names the collections' directory only where no roles are meant. */
static const char *collections_flag(const struct value *given, enum galaxy_kinds kinds)
{
	const char *path = flag_text(given, "collections-path");

	return path || kinds != GALAXY_COLLECTIONS ? path : flag_text(given, "roles-path");
}

static enum exit_status install(struct config *config, const struct value *given,
                                enum galaxy_kinds kinds, const struct value *names)
{
	struct galaxy_install options;
	struct error error;

	if (!galaxy_defaults(config, &config->arena, &options, &error))
		return exit_with(&error);
	options.role_file = flag_text(given, "role-file");
	options.names = names;
	options.kinds = kinds;
	options.server = flag_text(given, "server");
	options.token = flag_text(given, "token");
	options.force = flag_count(given, "force");
	options.force_with_deps = flag_count(given, "force-with-deps");
	options.upgrade = flag_count(given, "upgrade");
	options.pre = flag_count(given, "pre");
	options.no_deps = flag_count(given, "no-deps");
	options.offline = flag_count(given, "offline");
	options.ignore_errors = flag_count(given, "ignore-errors");
	options.ignore_certs |= flag_count(given, "ignore-certs") > 0;
	options.skips_signatures |= flag_count(given, "disable-gpg-verify") > 0;
	options.keep_scm_meta = flag_count(given, "keep-scm-meta");
	options.verbose = flag_count(given, "verbose");
	if (flag_text(given, "roles-path"))
		options.roles_path = flag_text(given, "roles-path");
	if (collections_flag(given, kinds))
		options.collections_path = collections_flag(given, kinds);
	if (!galaxy_read_seconds(flag_text(given, "timeout"), &options.timeout))
		return usage_error("--timeout takes whole seconds");
	if (!options.role_file == (list_len(names) == 0))
		return usage_error(
			"give either names or a file: prov galaxy install -r requirements.yml");
	if (options.no_deps && options.force_with_deps)
		return usage_error("--no-deps and --force-with-deps exclude each other");
	return galaxy_install(&options, &error) ? EXIT_OK : exit_with(&error);
}

static void add_table(struct buf *out, const char *directory, const struct value *collections)
{
	int width = (int)strlen("Collection");

	MAP_EACH (entry, collections)
		if ((int)entry->key->string.len > width)
			width = (int)entry->key->string.len;
	buf_printf(out, "\n# %s\n%-*s Version\n", directory, width, "Collection");
	for (int i = 0; i < width; i++)
		buf_add_char(out, '-');
	buf_add_c(out, " -------\n");
	MAP_EACH (entry, collections)
		buf_printf(out, "%-*s %s\n", width, value_c(entry->key),
		           value_c(map_get(entry->value, "version")));
}

static const struct value *only_named(struct arena *arena, const struct value *directories,
                                      const struct value *names)
{
	struct value *kept = value_in(arena, value_map());

	MAP_EACH (directory, directories) {
		struct value *some = value_in(arena, value_map());

		MAP_EACH (entry, directory->value)
			if (list_len(names) == 0 || list_has_string(names, entry->key->string))
				map_set_str(some, entry->key->string, value_retain(entry->value));
		if (map_len(some) > 0)
			map_set_str(kept, directory->key->string, value_retain(some));
	}
	return kept;
}

static enum exit_status list_roles(struct config *config, const struct value *given,
                                   const struct value *names)
{
	struct arena *arena = &config->arena;
	struct value *roots = value_in(arena, value_list());
	const struct value *directories;
	struct error error;

	if (flag_count(given, "format"))
		return usage_error("--format is for `collection list`");
	list_extend(roots, map_get(given, "roles-path"));
	list_extend(roots, config->roles_path);
	if (!(directories = value_in(arena, galaxy_list_roles(roots, &error))))
		return exit_with(&error);
	directories = only_named(arena, directories, names);
	if (map_len(directories) == 0)
		warn_at(NO_LOC, "no %srole is installed in roles_path",
		        list_len(names) ? "such " : "");
	MAP_EACH (directory, directories) {
		report_print("# %s\n", value_c(directory->key));
		MAP_EACH (role, directory->value)
			report_print("- %s, %s\n", value_c(role->key),
			             role->value->string.len ? value_c(role->value)
			                                     : "(unknown version)");
	}
	return EXIT_OK;
}

static enum exit_status list_collections(struct config *config, const struct value *given,
                                         const struct value *names)
{
	struct arena *arena = &config->arena;
	const char *name = flag_text(given, "format");
	int format = name ? str_word_index(str_c(name), LIST_FORMATS) : LIST_HUMAN;
	struct value *roots = value_in(arena, value_list());
	struct buf *text = arena_buf(arena);
	const struct value *directories;
	struct error error;

	if (format < 0)
		return usage_error("--format takes human, json or yaml");
	if (collections_flag(given, GALAXY_COLLECTIONS))
		list_push(roots, value_cstring(collections_flag(given, GALAXY_COLLECTIONS)));
	list_push(roots, value_cstring("collections"));
	list_extend(roots, config->collections_path);
	if (!(directories = value_in(arena, galaxy_list_collections(roots, &error))))
		return exit_with(&error);
	directories = only_named(arena, directories, names);
	if (format == LIST_JSON) {
		json_write(text, directories, NULL);
		buf_add_char(text, '\n');
	} else if (format == LIST_YAML) {
		yaml_write(text, directories);
	} else {
		MAP_EACH (directory, directories)
			add_table(text, value_c(directory->key), directory->value);
	}
	report_print("%s", buf_c(text));
	return EXIT_OK;
}

static enum exit_status run(const struct value *given, const struct value *operands)
{
	struct str first = value_str(list_at(operands, 0));
	enum galaxy_kinds kinds = str_is(first, "role")         ? GALAXY_ROLES
	                          : str_is(first, "collection") ? GALAXY_COLLECTIONS
	                                                        : GALAXY_BOTH;
	size_t verb = kinds == GALAXY_BOTH ? 0 : 1;
	struct str action = value_str(list_at(operands, verb));
	bool lists = str_is(action, "list");
	enum exit_status status;
	struct config config;
	struct error error;
	struct value *names;

	if (action.len == 0)
		return usage_error("say what to do: prov galaxy install -r requirements.yml");
	if (!lists && !str_is(action, "install"))
		return usage_error("prov galaxy has install and list: '%s' is not supported",
		                   action.ptr);
	names = value_list();
	for (size_t i = verb + 1; i < list_len(operands); i++)
		list_push(names, value_retain(list_at(operands, i)));
	status = !config_load(&config, &error) ? exit_with(&error)
	         : !lists                      ? install(&config, given, kinds, names)
	         : kinds == GALAXY_COLLECTIONS ? list_collections(&config, given, names)
	                                       : list_roles(&config, given, names);
	config_free(&config);
	value_release(names);
	return status;
}

const struct subcommand subcommand_galaxy = {
	.name = "galaxy",
	.usage = "[role|collection] (install (-r FILE | NAME...) | list [NAME]) [FLAGS]",
	.summary = "Install roles and collections from a Galaxy server, git or archives",
	.flags = { flags },
	.run = run,
};
