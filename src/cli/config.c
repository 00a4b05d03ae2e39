/* prov config: each setting, its value and where it came from. */
#include "load/config.h"
#include "base/convert.h"
#include "base/json.h"
#include "base/path.h"
#include "base/secret.h"
#include "base/suggest.h"
#include "cli/options.h"
#include "load/config_ignored.h"
#include "load/config_settings.h"
#include "report/report.h"

static const struct flag flags[] = {
	{ "only-changed", 0, NULL, "leave out the settings that have their default" },
	{ "output", 0, "FORMAT", "text or json" },
	{ "show-secrets", 0, NULL, "do not mask values that may hold a password or a token" },
	{ 0 },
};

/* How a row of each kind is named in JSON, and the heading of its part of the text. */
static const struct {
	const char *status, *heading;
} kinds[] = {
	[IGNORED_HARMLESS] = { "no effect", "Ignored, and cannot change what a run does" },
	[IGNORED_REMOVED] = { "removed", "Ignored, as by ansible-core 2.20" },
	[IGNORED_OF_PLUGIN] = { "plugin", "Left to Python plugins" },
	[IGNORED_OF_GALAXY] = { "galaxy", "For the servers of prov galaxy" },
	[IGNORED_UNSUPPORTED] = { "unsupported", "Not supported, so a run may differ" },
	[IGNORED_MISTAKEN] = { "mistaken", "Ignored, and likely a mistake" },
	[IGNORED_UNKNOWN] = { "unknown", "Not read by prov" },
};

#define STATUS_USED "used"

struct listing {
	struct config config;
	const struct value *given;
	struct value *rows;
};

static bool holds_password(const char *name, struct str text)
{
	return secret_may_be_in_setting(text) ||
	       (text.len && str_is(str_c(name), "defaults.vault_encrypt_salt")) ||
	       (str_is(str_c(name), "defaults.fact_caching_connection") && str_contains(text, ":"));
}

/* `variable` is the one that gave the value, or NULL. */
static void add_row(struct listing *listing, const char *name, const struct value *value,
                    bool is_secret, struct loc loc, const char *variable, const char *status)
{
	struct value *row = value_map();
	bool masks = (is_secret || holds_password(name, value_str(value))) &&
	             !flag_count(listing->given, "show-secrets");

	map_set(row, "name", value_cstring(name));
	map_set(row, "value", masks ? value_cstring(SECRET_MASK) : value_retain(value));
	map_set(row, "origin",
	        value_cstring(loc.file   ? "file"
	                      : variable ? "environment"
	                                 : "default"));
	map_set(row, "line", loc.file ? value_int(loc.line) : value_null());
	map_set(row, "variable", value_cstring(variable));
	map_set(row, "status", value_cstring(status));
	list_push(listing->rows, row);
}

/* Of its names, the one that counts in the file; or else the first with the newest key. */
static const char *main_name(struct config *config, const struct setting *setting)
{
	struct str keys = str_c(setting->keys), section, newest, key, chosen = { 0 };

	str_split_last(keys, '.', &section, &newest);
	for (struct str name; str_next_field(&keys, ',', &name);) {
		str_split(name, '.', &section, &key);
		if (map_get_str(config->entries, name) || (!chosen.len && str_eq(key, newest)))
			chosen = name;
	}
	return arena_dup(&config->arena, chosen);
}

static void add_rows(struct listing *listing)
{
	struct config *config = &listing->config;

	for (const struct setting *setting = config_settings; setting->keys; setting++) {
		const char *name = main_name(config, setting);
		const struct value *pair = map_get(config->by_key, name),
				   *origin = list_at(pair, 1);
		struct str variable = origin->string;
		bool is_variable = str_take_prefix(&variable, "env: ");

		if (is_variable || origin->loc.file || !flag_count(listing->given, "only-changed"))
			add_row(listing, name, list_at(pair, 0), false, origin->loc,
			        is_variable ? variable.ptr : NULL, STATUS_USED);
	}
	VEC_EACH (const struct ignored_setting, ignored, config->ignored)
		add_row(listing, ignored->name,
		        value_in(&config->arena, value_string(ignored->text)),
		        ignored->may_be_secret, ignored->loc,
		        ignored->loc.file ? NULL : ignored->name, kinds[ignored->kind].status);
}

/* A name may come without its section. */
static bool keep_named(struct listing *listing, const struct value *names, struct error *error)
{
	struct value *kept = value_in(&listing->config.arena, value_list());

	LIST_EACH (name, names) {
		struct suggestion suggestion = { .word = name->string };
		size_t before = list_len(kept);

		LIST_EACH (row, listing->rows) {
			struct str whole = value_str(map_get(row, "name")), section, key;

			str_split_last(whole, '.', &section, &key);
			if (str_eq(name->string, whole) || str_eq(name->string, key))
				list_push(kept, value_retain(row));
			suggest_offer(&suggestion, str_contains(name->string, ".") ? whole : key);
		}
		if (list_len(kept) == before) {
			error_set(error, "there is no %ssetting named '%s'",
			          flag_count(listing->given, "only-changed") ? "changed " : "",
			          value_c(name));
			return suggest_hint(&suggestion, error);
		}
	}
	listing->rows = kept;
	return true;
}

static const char *origin_text(struct listing *listing, const struct value *row)
{
	struct config *config = &listing->config;
	const char *variable = value_c(map_get(row, "variable"));
	const struct value *line = map_get(row, "line");

	if (value_is(line, V_INT))
		return arena_printf(&config->arena, "%s:%d", path_basename(config->file),
		                    (int)line->integer);
	return variable ? arena_printf(&config->arena, "$%s", variable) : "default";
}

static void add_value(struct buf *out, const struct value *value)
{
	LIST_EACH (item, value)
		buf_printf(out, "%s%s", item_index ? ", " : " ", value_c(item));
	if (value->type == V_STRING && value->string.len) {
		buf_add_char(out, ' ');
		buf_add_replaced(out, value->string, STR("\n"), STR("\\n"));
	} else if (value->type == V_BOOL || value->type == V_INT) {
		buf_add_char(out, ' ');
		json_write(out, value, NULL);
	}
}

static void add_part(struct listing *listing, struct buf *out, const char *status,
                     const char *heading)
{
	LIST_EACH (row, listing->rows) {
		if (!str_is(value_str(map_get(row, "status")), status))
			continue;
		if (heading)
			buf_printf(out, "\n%s:\n", heading);
		heading = NULL;
		buf_printf(out, "  %s (%s) =", value_c(map_get(row, "name")),
		           origin_text(listing, row));
		add_value(out, map_get(row, "value"));
		buf_add_char(out, '\n');
	}
}

static void print(struct listing *listing, bool is_json)
{
	struct config *config = &listing->config;
	struct buf *out = arena_buf(&config->arena);

	if (is_json) {
		struct value *all = value_in(&config->arena, value_map());

		map_set(all, "file", value_cstring(config->file));
		map_set(all, "settings", value_retain(listing->rows));
		json_write(out, all, &(struct json_style){ .indent = "  " });
		buf_add_char(out, '\n');
	} else {
		buf_printf(out, "File: %s\n", config->file ? config->file : "none");
		add_part(listing, out, STATUS_USED, "Settings");
		for (size_t i = 0; i < COUNT_OF(kinds); i++)
			add_part(listing, out, kinds[i].status, kinds[i].heading);
	}
	report_print("%s", buf_c(out));
}

static enum exit_status run(const struct value *given, const struct value *names)
{
	struct listing listing = { .given = given };
	struct error error;
	bool is_json;
	bool ok =
		flag_output_format(given, &is_json, &error) && config_load(&listing.config, &error);

	if (ok) {
		listing.rows = value_in(&listing.config.arena, value_list());
		add_rows(&listing);
		ok = list_len(names) == 0 || keep_named(&listing, names, &error);
	}
	if (ok)
		print(&listing, is_json);

	enum exit_status status = ok ? EXIT_OK : exit_with(&error);

	config_free(&listing.config);
	return status;
}

const struct subcommand subcommand_config = {
	.name = "config",
	.usage = "[NAME...] [FLAGS]",
	.summary = "Show each setting, its value and where it came from",
	.flags = { flags },
	.run = run,
};
