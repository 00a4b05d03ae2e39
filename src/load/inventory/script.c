/* Inventory scripts: programs that print JSON for --list, and for --host NAME. */
#include "base/json.h"
#include "base/warning.h"
#include "load/inventory/formats.h"
#include "load/program.h"

/* A new value in which the objects that stand for untrusted or encrypted text are that text. */
static struct value *decode(const struct value *value)
{
	const struct value *unsafe = map_get(value, "__ansible_unsafe");
	const struct value *vault = map_get(value, "__ansible_vault");
	struct value *decoded;

	if (value_is(unsafe, V_STRING))
		return value_string(value_str(unsafe));
	if (value_is(vault, V_STRING))
		return value_with_text(V_VAULT, value_str(vault));
	if (value->type != V_MAP && value->type != V_LIST)
		return value_retain(value);
	decoded = value->type == V_MAP ? value_map() : value_list();
	MAP_EACH (entry, value)
		map_set_key(decoded, value_retain(entry->key), decode(entry->value));
	LIST_EACH (item, value)
		list_push(decoded, decode(item));
	return decoded;
}

/* Returns the object that the script printed, or NULL. For a `host`, it may print nothing. */
static const struct value *ask(struct reading *reading, const char *host, struct error *error)
{
	struct arena *arena = &reading->scratch;
	const char *argv[] = { reading->path, host ? "--host" : "--list", host, NULL };
	struct process process = { .argv = argv, .out = arena_buf(arena), .err = arena_buf(arena) };
	struct str text;
	struct value *reply;

	if (!program_run(&process, "the inventory script", error))
		return NULL;
	text = str_trim(buf_str(process.err));
	if (text.len > 0)
		warn_at(NO_LOC, "%s says: %.*s", reading->path, STR_FMT(text));
	text = str_trim(str_skip_bom(buf_str(process.out)));
	reply = value_in(arena,
	                 json_parse(host && text.len == 0 ? STR("{}") : text, NULL, true, error));
	if (value_is(reply, V_MAP))
		return value_in(arena, decode(reply));
	if (reply)
		error_format(error, ERROR_SYNTAX, NO_LOC, "it is %s", value_type_name(reply));
	error_prefix(error, "what the script prints for %s is not a JSON object", argv[1]);
	return NULL;
}

static bool expect(const struct value *value, enum value_type type, const char *what,
                   const char *owner, struct error *error)
{
	if (!value || value->type == type)
		return true;
	return error_syntax(error, NO_LOC, "the %s of '%s' must be %s, not %s", what, owner,
	                    type == V_MAP ? "an object" : "a list", value_type_name(value));
}

static bool add_host(struct reading *reading, struct group *group, const struct value *name,
                     struct error *error)
{
	if (value_str(name).len == 0)
		return error_syntax(error, NO_LOC, "the hosts of '%s' must be names", group->name);
	roster_join(&reading->roster, group, reading_add_host(reading, value_str(name), 0, NO_LOC));
	return true;
}

static bool read_group(struct reading *reading, const struct map_entry *entry, struct error *error)
{
	const struct value *body = entry->value;
	const struct value *hosts = body->type == V_MAP ? map_get(body, "hosts") : body;
	const struct value *vars = map_get(body, "vars");
	const struct value *children = map_get(body, "children");
	struct group *group = NULL;

	if (!reading_add_group(reading, entry->key, &group, error))
		return false;
	if (!hosts && !vars && !children) {
		warn_deprecated(NO_LOC,
		                "%s gives '%s' no hosts, vars or children, so it counts as a host",
		                reading->path, group->name);
		return add_host(reading, group, entry->key, error) &&
		       roster_set_group_vars(&reading->roster, group, body, error);
	}
	if (!expect(hosts, V_LIST, "hosts", group->name, error) ||
	    !expect(vars, V_MAP, "vars", group->name, error) ||
	    !expect(children, V_LIST, "children", group->name, error))
		return false;
	LIST_EACH (name, hosts)
		if (!add_host(reading, group, name, error))
			return false;
	LIST_EACH (name, children) {
		struct group *child = NULL;

		if (!reading_add_group(reading, name, &child, error) ||
		    !roster_adopt(&reading->roster, group, child, error))
			return false;
	}
	return roster_set_group_vars(&reading->roster, group, vars, error);
}

bool inventory_read_script(struct reading *reading, struct error *error)
{
	const struct value *reply = ask(reading, NULL, error);
	const struct value *hostvars = map_get(map_get(reply, "_meta"), "hostvars");

	if (!reply || !expect(hostvars, V_MAP, "hostvars", "_meta", error))
		return false;
	MAP_EACH (entry, reply)
		if (!str_is(value_str(entry->key), "_meta") && !read_group(reading, entry, error))
			return false;
	VEC_EACH (struct host, host, &reading->roster.hosts) {
		const struct value *vars =
			hostvars ? map_get(hostvars, host->name) : ask(reading, host->name, error);

		if ((!hostvars && !vars) || !expect(vars, V_MAP, "variables", host->name, error))
			return false;
		roster_set_host_vars(&reading->roster, host, vars);
	}
	return true;
}
