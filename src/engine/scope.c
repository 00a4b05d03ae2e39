#include "engine/scope.h"

#include "base/runlock.h"
#include "engine/cached_facts.h"
#include "engine/magic.h"
#include "engine/recording.h"
#include "engine/slice_guard.h"
#include "engine/vars_files.h"
#include "engine/withheld.h"

#include <assert.h>
#include <stdlib.h>

struct search {
	struct str name;
	bool merges;
	struct value *found;
};

static bool search_layer(void *state, const char *origin, const struct value *vars)
{
	struct search *search = state;
	const struct value *value = map_get_str(vars, search->name);
	struct value *stronger = search->found;

	(void)origin;
	if (!value)
		return false;
	search->found = stronger ? value_merge(value, stronger) : value_retain(value);
	value_release(stronger);
	return !search->merges || value->type != V_MAP;
}

static bool find_variable(struct scope *scope, struct str name, struct value **out,
                          struct error *error)
{
	struct search search = { name, scope->run->config->hash_behaviour == HASH_MERGE };
	bool is_weak = false;

	*out = value_retain(map_get_str(scope->overlay, name));
	if (*out || (*out = magic_get(scope, name, &is_weak))) {
		if (is_weak)
			scope_visit_above_inventory(scope, search_layer, &search);
		if (search.found) {
			value_release(*out);
			*out = search.found;
		}
		return true;
	}
	if (!scope_visit(scope, search_layer, &search, error)) {
		value_release(search.found);
		return false;
	}
	*out = search.found ? search.found : magic_fallback(scope, name);
	return true;
}

static bool get_variable(void *state, struct str name, struct value **out, struct error *error)
{
	struct scope *scope = state;

	assert(runlock_is_held());
	if (!find_variable(scope, name, out, error))
		return false;
	if (scope->run->options.recording && scope->run->options.recording->resumed &&
	    !withheld_check(out, error))
		return false;
	recording_notice_variable(scope->run, name, *out);
	if (!scope->run->slice_guard || slice_guard_read(scope, name, *out, error))
		return true;
	value_release(*out);
	*out = NULL;
	return false;
}

static bool collect_layer(void *state, const char *origin, const struct value *vars)
{
	(void)origin;
	vec_push(state, vars);
	return false;
}

static struct value *list_variables(void *state, struct error *error)
{
	struct scope *scope = state;
	struct vec layers = { 0 };
	struct value *all = value_map(), *names = NULL;

	if (scope_visit(scope, collect_layer, &layers, error)) {
		for (size_t i = layers.len; i-- > 0;)
			map_update(all, layers.items[i]);
		magic_add_names(scope, all);
		map_update(all, scope->overlay);
		names = value_list();
		MAP_EACH (entry, all) {
			if (entry->key->type == V_STRING)
				list_push(names, value_retain(entry->key));
		}
	}
	vec_free(&layers);
	value_release(all);
	return names;
}

static void free_scope(void *state)
{
	struct scope *scope = state;

	value_release(scope->overlay);
	value_release(scope->vars_files);
	value_release(scope->derived);
	value_release((struct value *)scope->context.search_path);
	free(scope);
}

static struct value *match_hosts(void *state, struct str pattern, struct error *error)
{
	struct run *run = state;
	struct vec hosts = { 0 };
	struct value *names =
		inventory_look_up(run->inventory, pattern, &hosts, error) ? value_list() : NULL;

	VEC_EACH (struct host, host, &hosts) {
		if (names)
			list_push(names, value_cstring(host->name));
	}
	vec_free(&hosts);
	return names;
}

/* True if it cannot be told, as while the keyword itself is rendered. */
static bool is_check_mode(const struct render_context *context)
{
	struct scope *scope = context->variables->view.state;
	bool check = scope->run->options.check;
	struct error ignored;

	if (scope->reads_check_mode || scope->run->options.plan)
		return true;
	scope->reads_check_mode = true;
	check = !scope_flag(scope, K_CHECK_MODE, &check, &ignored) || check;
	scope->reads_check_mode = false;
	return check;
}

struct scope *scope_new(struct run *run, struct play_run *play_run, const struct task *task,
                        struct host *host, struct error *error)
{
	static const struct view_type type = { get_variable, list_variables, free_scope, true };
	struct scope *scope = xmalloc(sizeof(*scope));

	assert(runlock_is_held());
	if (host)
		cached_facts_load_one(run, host);
	*scope = (struct scope){ run, play_run, task, host };
	scope->context = (struct render_context){
		.variables = value_view(&type, scope),
		.search_path = task ? task_search_path(task) : value_retain(run->search_path),
		.match_hosts = match_hosts,
		.state = run,
		.is_check_mode = is_check_mode,
		/* A trial may read more than the template does, which the guard would refuse. */
		.derived = run->slice_guard ? NULL : &scope->derived,
	};
	if (task && task->play && !vars_files_resolve(scope, error)) {
		scope_release(scope);
		return NULL;
	}
	return scope;
}

void scope_release(struct scope *scope)
{
	if (scope)
		value_release((struct value *)scope->context.variables);
}

struct scope *scope_in(struct arena *arena, struct run *run, struct play_run *play_run,
                       const struct task *task, struct host *host, struct error *error)
{
	struct scope *scope = scope_new(run, play_run, task, host, error);

	if (scope)
		value_in(arena, (struct value *)scope->context.variables);
	return scope;
}

void scope_overlay(struct scope *scope, struct str name, struct value *value)
{
	if (!scope->overlay)
		scope->overlay = value_map();
	map_set_str(scope->overlay, name, value);
}
