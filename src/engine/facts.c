#include "engine/facts.h"

#include "base/warning.h"
#include "engine/cached_facts.h"
#include "engine/included_vars.h"
#include "engine/slice_guard.h"

/* A host must not be able to redirect the connection, or to pass for one of prov's variables. */
bool facts_name_is_reserved(struct str name)
{
	if (str_has_prefix(name, "prov_") ||
	    str_in_words(name, "inventory_hostname,inventory_hostname_short,inventory_dir,"
	                       "inventory_file,group_names,ansible_facts"))
		return true;
	if (!str_take_prefix(&name, "ansible_") ||
	    (str_has_prefix(name, "ssh_host_key_") && str_contains(name, "_public")))
		return false;
	return str_has_prefix(name, "ssh_") || str_has_prefix(name, "become") ||
	       str_has_prefix(name, "sudo") || str_has_prefix(name, "su_") ||
	       str_has_prefix(name, "doas") || str_has_prefix(name, "private_key") ||
	       str_has_prefix(name, "paramiko_") || str_has_prefix(name, "libssh_") ||
	       str_has_suffix(name, "_interpreter") ||
	       str_in_words(name, "connection,host,port,user,password,timeout,host_key_checking,"
	                          "shell_executable,shell_type,rsync_path,async_dir,managed,"
	                          "package_use");
}

static void set(struct value **map, const struct value *key, const struct value *value, bool merges)
{
	if (*map)
		value_unshare(map);
	else
		*map = value_map();
	map_set_key(*map, value_retain(key),
	            merges ? value_merge(map_get_key(*map, key), value) : value_retain(value));
}

static void set_bare(struct value **map, const struct map_entry *fact, bool merges)
{
	struct str name = value_str(fact->key);
	struct value *key = !str_is(name, "ansible_local") && str_take_prefix(&name, "ansible_")
	                            ? value_string(name)
	                            : value_retain(fact->key);

	set(map, key, fact->value, merges);
	value_release(key);
}

static bool is_variables(const struct new_facts *new_facts)
{
	return new_facts->module_flags & (MODULE_SETS_VARS | MODULE_LOADS_VARS);
}

void facts_store(struct run *run, struct host *host, const struct new_facts *new_facts)
{
	struct host_state *state = host_state(run, host);
	bool merges = run->config->hash_behaviour == HASH_MERGE;

	cached_facts_load_one(run, host);
	if (!new_facts->is_replayed && (!is_variables(new_facts) || new_facts->also_facts))
		cached_facts_add(run, host, new_facts->facts);
	if (new_facts->module_flags & MODULE_LOADS_VARS)
		included_vars_add(run, state, new_facts->facts);
	MAP_EACH (fact, new_facts->facts) {
		slice_guard_note_variable(run, value_str(fact->key));
		if (new_facts->module_flags & MODULE_LOADS_VARS)
			continue;
		if (new_facts->module_flags & MODULE_SETS_VARS)
			set(&state->set_vars, fact->key, fact->value, false);
		else if (facts_name_is_reserved(value_str(fact->key)))
			warn_at(NO_LOC, "%s sent the fact %s, which may not be a variable",
			        host->name, value_c(fact->key));
		else
			set(&state->facts, fact->key, fact->value, merges);
		if (!is_variables(new_facts) || new_facts->also_facts)
			set_bare(&state->bare_facts, fact, merges);
	}
}

void facts_restore(struct host_state *state, const struct value *facts)
{
	MAP_EACH (fact, facts) {
		if (!facts_name_is_reserved(value_str(fact->key)))
			set(&state->facts, fact->key, fact->value, false);
		set_bare(&state->bare_facts, fact, false);
	}
}

void facts_preview(struct scope *scope, const struct new_facts *new_facts)
{
	bool injects = scope->run->config->inject_facts_as_vars;
	const struct value *shown = map_get(scope->overlay, "ansible_facts");
	struct value *bare = value_retain(shown ? shown : scope->host->state->bare_facts);

	MAP_EACH (fact, new_facts->facts) {
		if (is_variables(new_facts) ||
		    (injects && !facts_name_is_reserved(value_str(fact->key))))
			scope_overlay(scope, value_str(fact->key), value_retain(fact->value));
		if (!is_variables(new_facts))
			set_bare(&bare, fact, false);
	}
	if (bare)
		scope_overlay(scope, STR("ansible_facts"), bare);
}

void facts_register(struct run *run, struct host *host, struct str name, const struct value *value)
{
	struct value *key = value_string(name);

	set(&host_state(run, host)->set_vars, key, value, false);
	value_release(key);
}

void facts_clear(struct host_state *state)
{
	value_release(state->facts);
	value_release(state->bare_facts);
	state->facts = state->bare_facts = NULL;
	state->has_gathered = false;
}
