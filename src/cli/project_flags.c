#include "cli/project_flags.h"

#include "base/caller.h"
#include "base/path.h"
#include "load/inventory/sources.h"
#include "python/python.h"

const struct flag inventory_flags[] = {
	{ "inventory", 'i', "SOURCE",
	  "a file, directory or script of hosts, or a list: host1,host2,", "inventory-file" },
	{ "limit", 'l', "PATTERN", "only the hosts that match; @FILE reads them from a file" },
	{ "strict", 0, NULL, "make an unreadable inventory, or a play without hosts, an error" },
	{ 0 },
};

const struct flag vault_flags[] = {
	{ "vault-id", 0, "[LABEL@]SOURCE", "a vault password from a file, a script or 'prompt'" },
	{ "vault-password-file", 0, "FILE", "a vault password from a file or a script",
	  "vault-pass-file" },
	{ "ask-vault-pass", 'J', NULL, "ask for a vault password", "ask-vault-password" },
	{ 0 },
};

static void apply_inventory_flags(struct config *config, const struct value *given)
{
	struct arena *arena = &config->arena;

	config->strict = flag_count(given, "strict") > 0;
	if (flag_count(given, "inventory") == 0)
		return;
	config->inventory = value_in(arena, value_list());
	LIST_EACH (item, map_get(given, "inventory")) {
		const char *source = value_c(item);

		if (*source && !source_is_host_list(source))
			source = path_absolute(arena, source);
		if (*source)
			list_push(config->inventory, value_cstring(source));
	}
}

static void apply_vault_flags(struct config *config, const struct value *given)
{
	list_extend(config->vault_identity_list, map_get(given, "vault-id"));
	LIST_EACH (file, map_get(given, "vault-password-file"))
		list_push(config->vault_identity_list,
		          value_printf("@%s", str_is(value_str(file), "prompt") ? "./prompt"
		                                                                : value_c(file)));
	if (flag_count(given, "ask-vault-pass") > 0)
		config->ask_vault_pass = true;
}

static void apply_module_path(struct config *config, const struct value *given)
{
	struct arena *arena = &config->arena;

	LIST_EACH (directories, map_get(given, "module-path")) {
		struct str rest = directories->string, directory;

		while (str_next_field(&rest, ':', &directory))
			list_push(config->library,
			          value_cstring(path_absolute(arena, arena_dup(arena, directory))));
	}
}

/* Under the names that Ansible's plugins know. */
static struct value *describe_command_line(const struct config *config, const struct value *given)
{
	static const char *const lists[][2] = { { "extra_vars", "extra-vars" },
		                                { "tags", "tags" },
		                                { "skip_tags", "skip-tags" } };
	struct value *options = value_map();

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		struct value *texts = value_list();

		LIST_EACH (text, map_get(given, lists[i][1]))
			list_push(texts, value_trusted(value_str(text), NO_LOC));
		map_set(options, lists[i][0], texts);
	}
	map_set(options, "inventory", value_retain(config->inventory));
	map_set(options, "subset", value_cstring(flag_text(given, "limit")));
	map_set(options, "check", value_bool(flag_count(given, "check")));
	map_set(options, "diff", value_bool(flag_count(given, "diff")));
	map_set(options, "verbosity", value_int(config->verbosity + flag_count(given, "verbose")));
	return options;
}

bool project_load_config(struct config *config, const struct value *given, struct error *error)
{
	if (!config_load(config, error))
		return false;
	apply_inventory_flags(config, given);
	apply_vault_flags(config, given);
	apply_module_path(config, given);
	config->flushes_cache = flag_count(given, "flush-cache") > 0;

	const char *playbook_dir = flag_text(given, "playbook-dir")
	                                   ? flag_text(given, "playbook-dir")
	                                   : config->playbook_dir;

	python_configure(&(struct python_settings){
		.ansible_playbook = config->ansible_playbook,
		.config_file = config->file,
		.interpreter = config->interpreter_python,
		.interpreter_fallback = config->interpreter_python_fallback,
		.collections_path = config->collections_path,
		.module_utils_path = config->module_utils,
		.callback_path = config->callback_plugins,
		.vars_path = config->vars_plugins,
		.callbacks_enabled = config->callbacks_enabled,
		.vars_enabled = config->vars_plugins_enabled,
		.stdout_callback = config->stdout_callback,
		.command_line = value_in(&config->arena, describe_command_line(config, given)),
		.scans_sys_path = config->collections_scan_sys_path,
		.timeout = config->plugin_timeout,
		.verbosity = config->verbosity + flag_count(given, "verbose"),
	});
	if (playbook_dir)
		python_add_directory(path_absolute(&config->arena, playbook_dir), true);
	return true;
}

bool project_configure(struct config *config, const struct value *given, struct error *error)
{
	return project_load_config(config, given, error) && caller->unlock_vaults(config, error);
}
