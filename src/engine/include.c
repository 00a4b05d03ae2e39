/* Hosts that include the same thing with the same item go through it together. */
#include "engine/flow.h"

#include "base/json.h"
#include "engine/outcome.h"
#include "engine/recording.h"
#include "engine/resume.h"
#include "engine/roles.h"
#include "engine/selection.h"

#include <stdlib.h>

struct include_group {
	const struct value *inclusion;
	size_t position;
	struct vec *hosts;
	struct include_group *next_same_key;
};

struct grouping {
	struct arena *arena;
	struct vec *groups;
	struct table first_by_key, last_by_key;
};

void include_label(struct host_task *host_task, const struct value *label)
{
	const struct value *inclusions = host_task->task_run->inclusions[host_task->index];

	map_set(list_at(inclusions, list_len(inclusions) - 1), "label",
	        label ? value_retain(label) : value_cstring("(censored due to no_log)"));
}

const struct value *include_group_for(const struct task_run *task_run,
                                      const struct include_group *group, const struct host *host)
{
	return group->hosts->len == task_run->hosts->len || vec_contains(group->hosts, host)
	               ? group->inclusion
	               : NULL;
}

static const char *key_of(struct arena *arena, const struct value *inclusion)
{
	struct buf *key = arena_buf(arena);

	json_write(key, map_get(inclusion, "args"), NULL);
	MAP_EACH (entry, map_get(inclusion, "vars")) {
		/* It holds every item, and is equal wherever the lists are. */
		if (!str_is(entry->key->string, "ansible_loop"))
			json_write(key, entry->value, NULL);
	}
	return buf_c(key);
}

/* A host only joins a group after its previous one, so that its own items keep their order. */
static struct include_group *group_for(struct grouping *grouping, const struct value *inclusion,
                                       size_t from, bool is_first_host)
{
	struct str key = str_c(key_of(grouping->arena, inclusion));
	struct include_group *group =
		is_first_host ? NULL : table_get(&grouping->first_by_key, key);

	while (group && (group->position < from || !value_equal(map_get(group->inclusion, "vars"),
	                                                        map_get(inclusion, "vars"))))
		group = group->next_same_key;
	if (group)
		return group;

	struct include_group *latest = table_get(&grouping->last_by_key, key);

	group = ARENA_NEW(grouping->arena, struct include_group);
	*group = (struct include_group){ inclusion, grouping->groups->len,
		                         arena_vec(grouping->arena) };
	vec_push(grouping->groups, group);
	table_put(&grouping->last_by_key, key, group);
	if (latest)
		latest->next_same_key = group;
	else
		table_put(&grouping->first_by_key, key, group);
	return group;
}

static const struct vec *group_hosts(struct task_run *task_run, struct arena *arena)
{
	struct grouping grouping = { arena, arena_vec(arena) };

	VEC_EACH (struct host, host, task_run->hosts) {
		const struct value *inclusions = value_in(arena, task_run->inclusions[host_index]);
		size_t from = 0;

		LIST_EACH (inclusion, host_is_active(host) ? inclusions : NULL) {
			struct include_group *group =
				group_for(&grouping, inclusion, from, host_index == 0);

			vec_push(group->hosts, host);
			from = group->position + 1;
		}
	}
	table_free(&grouping.first_by_key, NULL);
	table_free(&grouping.last_by_key, NULL);
	return grouping.groups;
}

static void fail_group(struct task_run *task_run, const struct vec *hosts,
                       const struct error *first)
{
	struct value *result = value_map();

	map_set(result, "failed", value_bool(true));
	map_set(result, "changed", value_bool(false));
	map_set(result, "msg", value_cstring(first->message));
	map_set(result, "reason", value_cstring(first->message));
	VEC_EACH (struct host, host, hosts) {
		if (task_run->flow.rescuable && resume_is_behind(host)) {
			outcome_fail_host(task_run, host, result);
			host->state->counts.rescued--; /* before --resume */
			continue;
		}
		report_result(&(struct report_result){ .task = &task_run->shown,
		                                       .host = host->name,
		                                       .outcome = OUTCOME_FAILED,
		                                       .result = result,
		                                       .error = first,
		                                       .is_fatal = !task_run->flow.rescuable });
		recording_add_failure(task_run, host);
		outcome_fail_host(task_run, host, result);
	}
	value_release(result);
}

static void announce(const struct include_group *group, const struct vec *hosts,
                     const struct task *loaded)
{
	const struct value *role = map_get(map_get(group->inclusion, "args"), "name");
	struct vec names = { 0 };

	VEC_EACH (struct host, host, hosts) {
		if (resume_is_behind(host))
			continue;
		vec_push(&names, host->name);
		host->state->counts.ok++;
	}
	if (names.len)
		report_included(role ? value_c(role) : loaded->file, &names,
		                map_get(group->inclusion, "label"));
	vec_free(&names);
}

static void free_arena(void *arena)
{
	arena_free(arena);
	free(arena);
}

/* For what is loaded while the batch plays. */
static struct loader loader_open(struct play_run *play_run)
{
	struct arena *arena = xcalloc(1, sizeof(*arena));

	return (struct loader){ &play_run->run->project, arena };
}

/* A role's handlers and variables stay with the play, and point up into what included it. */
static void loader_close(struct play_run *play_run, struct loader *loader, size_t role_loads_before)
{
	if (play_run->role_loads == role_loads_before)
		free_arena(loader->arena);
	else
		arena_defer(play_run->arena, free_arena, loader->arena);
}

static void run_group(struct task_run *task_run, struct flow flow,
                      const struct include_group *group)
{
	struct play_run *play_run = task_run->flow.play_run;
	struct loader loader = loader_open(play_run);
	struct vec *hosts = arena_vec(loader.arena);
	size_t role_loads = play_run->role_loads;

	VEC_EACH (struct host, host, group->hosts) {
		if (host_is_active(host))
			vec_push(hosts, host);
	}

	const struct task *loaded = hosts->len ? load_include(&loader, task_run->task,
	                                                      map_get(group->inclusion, "args"),
	                                                      map_get(group->inclusion, "vars"))
	                                       : NULL;

	play_run->role_loads += loader.loaded_role;
	if (loader.problems) {
		const struct error *first = loader.problems->items[0];

		/* What cannot be understood ends the run, as it would have before the start. */
		if (first->kind == ERROR_SYNTAX)
			run_stop(play_run->run, first);
		else
			fail_group(task_run, hosts, first);
	} else if (loaded) {
		announce(group, hosts, loaded);
		flow_task(flow, loaded, hosts);
	}
	loader_close(play_run, &loader, role_loads);
}

void include_run(struct task_run *task_run)
{
	struct arena arena = { 0 };
	const struct vec *groups = group_hosts(task_run, &arena);
	struct position position = { groups, 0, task_run->flow.position, task_run };
	struct flow flow = task_run->flow;

	flow.position = &position;
	VEC_EACH (const struct include_group, group, groups) {
		position.next++;
		if (!flow_is_over(flow))
			run_group(task_run, flow, group);
	}
	arena_free(&arena);
}

/*
 * Once a role's dependencies have had no task for a host, they have none on any other path whose
 * tags select alike. That keeps the walk from taking every path.
 */
void include_deferred(struct flow flow, const struct task *deferred, const struct vec *hosts)
{
	struct play_run *play_run = flow.play_run;
	struct run *run = play_run->run;
	int tag_class = selection_tag_class(run, deferred);
	bool may_have_work = tag_class < 0;

	VEC_EACH (const struct host, host, hosts)
		may_have_work = may_have_work ||
		                !role_has_idle_dependencies(host, deferred->role, tag_class);
	if (!may_have_work)
		return;

	struct loader loader = loader_open(play_run);
	size_t role_loads = play_run->role_loads;
	uint64_t tasks_before = run->task_serial;
	const struct task *loaded = load_deferred(&loader, deferred);

	if (loader.problems)
		run_stop(run, loader.problems->items[0]);
	else
		flow_task(flow, loaded, hosts);
	if (tag_class >= 0 && run->task_serial == tasks_before) {
		VEC_EACH (struct host, host, hosts)
			role_mark_idle_dependencies(host, deferred->role, tag_class);
	}
	loader_close(play_run, &loader, role_loads);
}
