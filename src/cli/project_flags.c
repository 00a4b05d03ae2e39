#include "cli/project_flags.h"

#include "base/path.h"
#include "base/warning.h"
#include "load/inventory/sources.h"

const struct flag inventory_flags[] = {
	{ "inventory", 'i', "SOURCE", "a file, folder or script of hosts, or a list: host1,host2,",
	  "inventory-file" },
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

bool project_load_config(struct config *config, const struct value *given, struct error *error)
{
	if (!config_load(config, error))
		return false;
	apply_inventory_flags(config, given);
	apply_vault_flags(config, given);
	return true;
}

bool project_configure(struct config *config, const struct value *given, struct error *error)
{
	return project_load_config(config, given, error) && config_unlock_vaults(config, error);
}

static bool apply_limit(const struct config *config, struct inventory *inventory, const char *limit,
                        struct error *error)
{
	struct vec hosts = { 0 };
	bool ok = inventory_match(inventory, STR("all"), false, &hosts, error);
	bool is_empty = hosts.len == 0;

	if (ok && is_empty && config->localhost_warning)
		warn_at(NO_LOC, "the inventory has no hosts, and 'all' does not match localhost");
	hosts.len = 0;
	if (ok && limit)
		ok = inventory_limit(inventory, limit, error) &&
		     inventory_match(inventory, STR("all"), true, &hosts, error) &&
		     (is_empty || hosts.len > 0 ||
		      error_set(error, "--limit '%s' leaves no host of the inventory", limit));
	vec_free(&hosts);
	return ok;
}

struct inventory *project_inventory(const struct config *config, const struct value *given,
                                    struct error *error)
{
	struct inventory *inventory = inventory_load(config, error);

	if (inventory && !apply_limit(config, inventory, flag_text(given, "limit"), error)) {
		inventory_free(inventory);
		return NULL;
	}
	return inventory;
}
