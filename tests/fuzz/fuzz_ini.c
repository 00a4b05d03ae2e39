/* The input as an inventory and as ansible.cfg, each saved on Unix and on Windows. */
#include "harness.h"

#include "load/config_file.h"
#include "load/inventory/formats.h"

#include <stdlib.h>

static struct config config;

static void expect_trusted(const struct value *value, void *unused)
{
	(void)unused;
	EXPECT(value->type != V_STRING || value->trusted);
}

/* The groups, then each host's groups and variables. */
static struct value *describe(struct inventory *inventory)
{
	struct value *groups = inventory_group_list(inventory);
	struct value *description = value_list();
	struct error error;

	list_push(description, groups);
	LIST_EACH (group, groups)
		list_push(description,
		          value_retain(inventory_members(inventory, value_str(group))));
	LIST_EACH (name, inventory_members(inventory, STR("all"))) {
		struct host *host = inventory_host(inventory, value_str(name));

		EXPECT(host && host->name[0]);
		EXPECT(list_len(inventory_group_names(inventory, host)) > 0);
		list_push(description, value_retain(inventory_group_names(inventory, host)));

		const struct vec *layers = inventory_layers(inventory, host, &error);

		EXPECT(layers);
		VEC_EACH (const struct layer, layer, layers)
			list_push(description, value_retain(layer->vars));
	}
	return description;
}

typedef struct value *read_fn(const char *path, struct error *error);

static struct value *read_inventory(const char *path, struct error *error)
{
	struct value *description = NULL;

	config.inventory = value_list();
	list_push(config.inventory, value_cstring(path));

	struct inventory *inventory = inventory_load(&config, error);

	if (inventory)
		description = describe(inventory);
	inventory_free(inventory);
	value_release(config.inventory);
	return description;
}

static struct value *read_config(const char *path, struct error *error)
{
	struct value *entries = config_file_read(path, error);
	struct config loaded;

	if (!entries)
		return NULL;
	each_value(entries, expect_trusted, NULL);
	if (!config_load(&loaded, error)) {
		value_release(entries);
		entries = NULL;
	}
	config_free(&loaded);
	return entries;
}

/* What was read, or else the line of the error. */
static const struct value *outcome(struct arena *arena, read_fn *read, const char *name,
                                   struct str text)
{
	struct error error = { 0 };
	struct value *result = read(fuzz_file(name, text), &error);

	/* These are refused as a whole. */
	if (!result && str_find(text, STR("\0")) == STR_NOT_FOUND && !vault_is_encrypted(text) &&
	    !inventory_is_terraform(name, text))
		expect_placed(&error, text);
	return value_in(arena, result ? result : value_int(error.loc.line));
}

static void read_both_ways(struct arena *arena, read_fn *read, const char *name, struct str text)
{
	const struct value *on_unix = outcome(arena, read, name, text);

	expect_same(on_unix, outcome(arena, read, name, as_saved_on_windows(arena, text)));
}

void fuzz_begin(void)
{
	struct error error;

	EXPECT(config_load(&config, &error));
	config.strict = true;
	setenv("ANSIBLE_CONFIG", fuzz_file("ansible.cfg", STR("")), true);
}

void fuzz_one(struct arena *arena, struct str input)
{
	read_both_ways(arena, read_inventory, "hosts.ini", input);
	read_both_ways(arena, read_config, "ansible.cfg", input);
	/* Without an extension it may be YAML too. */
	outcome(arena, read_inventory, "hosts", input);
}
