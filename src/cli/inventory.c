/* prov inventory: the hosts, groups and variables, as ansible-inventory prints them. */
#include "base/file.h"
#include "base/json.h"
#include "base/secret_marks.h"
#include "base/warning.h"
#include "base/yaml.h"
#include "cli/project_flags.h"
#include "load/inventory/export.h"
#include "report/report.h"

static const struct flag flags[] = {
	{ "list", 0, NULL, "print every group and host, as an inventory script would" },
	{ "host", 0, "HOST", "print one host's variables" },
	{ "graph", 0, NULL, "draw the tree of groups and hosts, from GROUP down" },
	{ "vars", 0, NULL, "with --graph: draw the variables too" },
	{ "yaml", 'y', NULL, "print YAML in place of JSON" },
	{ "export", 0, NULL, "keep a group's variables in the group, not in each of its hosts" },
	{ "output", 0, "FILE", "write to a file" },
	{ "playbook-dir", 0, "DIR", "whose group_vars and host_vars count too (.)" },
	{ "show-secrets", 0, NULL, "do not mask values from vaults" },
	{ "extra-vars", 'e', "VARS", "variables for inventory plugins that use them" },
	{ "flush-cache", 0, NULL, "first forget the inventory's cache" },
	{ "verbose", 'v' },
	{ 0 },
};

struct printing {
	const struct value *given;
	bool masks, has_masked;
	bool as_yaml;
	bool marks_untrusted; /* so that they stay so when a script passes the output on */
};

static struct value *wrapped(const char *key, struct value *value)
{
	struct value *map = value_map();

	map_set(map, key, value);
	return map;
}

static void add_masked(struct printing *printing, struct buf *out, struct str text)
{
	size_t start = out->len;

	if (printing->masks)
		secret_mask(out, text);
	else
		buf_add(out, text);
	printing->has_masked |= !str_eq(str_from(buf_str(out), start), text);
}

static bool could_be_template(struct str text)
{
	return str_contains(text, "{{") || str_contains(text, "{%") || str_contains(text, "{#") ||
	       str_has_prefix(text, "#jinja2:");
}

static struct value *printable_string(struct printing *printing, const struct value *value)
{
	struct buf text = { 0 };
	struct value *string;

	add_masked(printing, &text, value->string);
	string = value_string(buf_str(&text));
	buf_free(&text);
	if (printing->marks_untrusted && !value->trusted && could_be_template(value->string))
		return wrapped("__ansible_unsafe", string);
	return string;
}

/* Masks each string on its own, so that the whole stays valid JSON or YAML. */
static struct value *printable(struct printing *printing, const struct value *value)
{
	struct value *result;

	if (value->secrecy && printing->masks) {
		printing->has_masked = true;
		return secret_hidden(value);
	}
	if (value->type == V_STRING)
		return printable_string(printing, value);
	if (value->type == V_VAULT && !printing->as_yaml)
		return wrapped("__ansible_vault", value_string(value->string));
	if (value->type != V_MAP && !value_is_sequence(value))
		return value_retain(value);
	result = value->type == V_MAP ? value_map() : value_list();
	MAP_EACH (entry, value)
		map_set_key(result, value_retain(entry->key), printable(printing, entry->value));
	LIST_EACH (item, value)
		list_push(result, printable(printing, item));
	return result;
}

static struct value *export_named_host(const struct export_options *options, const char *name,
                                       struct error *error)
{
	struct vec hosts = { 0 };
	struct value *vars = NULL;

	if (!inventory_match(options->inventory, str_c(name), false, &hosts, error))
		return NULL;
	if (hosts.len == 1)
		vars = export_host(options, hosts.items[0], error);
	else
		error_format(error, ERROR_GENERAL, NO_LOC,
		             "--host needs one host, but '%s' matches %zu", name, hosts.len);
	vec_free(&hosts);
	return vars;
}

static bool add_data(struct printing *printing, const struct export_options *options,
                     struct buf *out, struct error *error)
{
	static const struct json_style style = { true, true, "    " };
	const char *host = flag_text(printing->given, "host");
	struct value *data;
	struct value *shown;

	if (host)
		data = export_named_host(options, host, error);
	else
		data = (printing->as_yaml ? export_yaml_form : export_script_form)(options, error);
	if (!data)
		return false;
	printing->marks_untrusted = !host && !printing->as_yaml;
	shown = printable(printing, data);
	if (printing->as_yaml) {
		yaml_write(out, shown);
	} else {
		json_write(out, shown, &style);
		buf_add_char(out, '\n');
	}
	value_release(shown);
	value_release(data);
	return true;
}

static bool add_graph(struct printing *printing, const struct export_options *options,
                      const char *group, struct buf *out, struct error *error)
{
	struct buf graph = { 0 };
	bool ok = export_graph(options, group ? group : "all", &graph, error);

	add_masked(printing, out, buf_str(&graph));
	buf_wipe(&graph);
	return ok;
}

static bool print(const struct config *config, struct inventory *inventory,
                  const struct value *given, const char *group, struct error *error)
{
	struct printing printing = { given, .masks = flag_count(given, "show-secrets") == 0,
		                     .as_yaml = flag_count(given, "yaml") > 0 };
	struct export_options options = { inventory,
		                          config->inventory_export ||
		                                  flag_count(given, "export") > 0,
		                          flag_count(given, "vars") > 0, printing.masks };
	const char *directory = flag_text(given, "playbook-dir");
	const char *path = flag_text(given, "output");
	struct buf out = { 0 };
	bool ok;

	if (!directory)
		directory = config->playbook_dir ? config->playbook_dir : ".";
	if (!file_is_directory(directory))
		return error_set(error, "the playbook directory %s is not a directory", directory);
	inventory_set_playbook_directory(inventory, directory);
	ok = flag_count(given, "graph") > 0 ? add_graph(&printing, &options, group, &out, error)
	                                    : add_data(&printing, &options, &out, error);
	if (ok && path)
		ok = file_replace(path, buf_str(&out), printing.masks ? 0644 : 0600, error);
	else if (ok)
		report_write(buf_str(&out));
	if (ok && printing.has_masked)
		warn_at(NO_LOC, "secret values are masked; --show-secrets prints them");
	buf_wipe(&out);
	return ok;
}

static enum exit_status check_usage(const struct value *given, const struct value *operands)
{
	bool graph = flag_count(given, "graph") > 0;

	if (graph + (flag_count(given, "list") > 0) + (flag_count(given, "host") > 0) != 1)
		return usage_error("give exactly one of --list, --host HOST and --graph");
	if (list_len(operands) > 1 ||
	    (!graph && list_len(operands) == 1 && !str_is(value_str(list_at(operands, 0)), "all")))
		return usage_error("only --graph takes a group, and only one");
	if (graph && flag_count(given, "yaml") > 0)
		warn_at(NO_LOC, "--yaml has no effect on --graph");
	if (!graph && flag_count(given, "vars") > 0)
		warn_at(NO_LOC, "--vars only affects --graph");
	if (flag_count(given, "list") == 0 && flag_count(given, "limit") > 0)
		warn_at(NO_LOC, "--limit only affects --list");
	return EXIT_OK;
}

static enum exit_status run(const struct value *given, const struct value *operands)
{
	enum exit_status status = check_usage(given, operands);
	const char *limit = flag_text(given, "limit");
	struct inventory *inventory = NULL;
	struct config config;
	struct error error;

	if (status != EXIT_OK)
		return status;
	if (project_configure(&config, given, &error))
		inventory = inventory_load(&config, &error);
	if (!inventory || (limit && !inventory_limit(inventory, limit, &error)) ||
	    !print(&config, inventory, given, value_c(list_at(operands, 0)), &error))
		status = exit_with(&error);
	inventory_free(inventory);
	config_free(&config);
	return status;
}

const struct subcommand subcommand_inventory = {
	.name = "inventory",
	.usage = "-i SOURCE (--list | --host HOST | --graph [GROUP])",
	.summary = "Show hosts, groups and their variables",
	.flags = { flags, inventory_flags, vault_flags },
	.run = run,
};
