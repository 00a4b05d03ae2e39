#include "load/inventory/roster.h"

#include "base/convert.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define PRIORITY_KEY "ansible_group_priority"

static void free_group(void *item)
{
	struct group *group = item;

	vec_free(&group->hosts);
	vec_free(&group->children);
	vec_free(&group->parents);
	value_release(group->own.vars);
	value_release(group->member_names);
}

static void free_host(void *item)
{
	struct host_record *record = item;

	vec_free(&record->groups);
	vec_free(&record->layers);
	value_release(record->implied.vars);
	value_release(record->own.vars);
	value_release(record->group_names);
}

static void add_standing_groups(struct roster *roster)
{
	roster->all = roster_add_group(roster, STR("all"));
	roster->all->depth = 0;
	roster->ungrouped = roster_add_group(roster, STR("ungrouped"));
	roster_settle_group(roster, roster->ungrouped);
}

void roster_init(struct roster *roster, const struct config *config)
{
	*roster = (struct roster){ .config = config };
	add_standing_groups(roster);
}

/* A layer always has a map, and the old one may still be being read. */
static void empty_layer(struct roster *roster, struct layer *layer)
{
	value_in(&roster->arena, layer->vars);
	layer->vars = value_map();
}

void roster_clear(struct roster *roster)
{
	/* Not only listed hosts: the implicit localhost can join a group too. */
	VEC_EACH (struct group, group, &roster->groups)
		VEC_EACH (struct host, member, &group->hosts)
			member->record->groups.len = 0;
	VEC_EACH (struct host, host, &roster->hosts) {
		host->record->listed = false;
		empty_layer(roster, &host->record->implied);
		empty_layer(roster, &host->record->own);
	}
	roster->hosts.len = roster->groups.len = 0;
	roster->localhost = NULL;
	table_free(&roster->groups_by_name, NULL);
	add_standing_groups(roster);
}

void roster_free(struct roster *roster)
{
	table_free(&roster->hosts_by_name, NULL);
	table_free(&roster->groups_by_name, NULL);
	vec_free(&roster->hosts);
	vec_free(&roster->groups);
	arena_free(&roster->arena);
}

bool is_localhost_name(struct str name)
{
	return str_in_words(name, "localhost,127.0.0.1,::1");
}

struct host *roster_find_host(const struct roster *roster, struct str name)
{
	struct host *host = table_get(&roster->hosts_by_name, name);

	return host && host->record->listed ? host : NULL;
}

struct host *roster_reserve_host(struct roster *roster, struct str name)
{
	struct host *host = table_get(&roster->hosts_by_name, name);
	struct host_record *record;

	if (host)
		return host;
	record = ARENA_NEW(&roster->arena, struct host_record);
	record->host = (struct host){ .name = arena_dup(&roster->arena, name), .record = record };
	record->implied = (struct layer){ "inventory source", value_map() };
	record->own = (struct layer){ "inventory host", value_map() };
	arena_defer(&roster->arena, free_host, record);
	table_put(&roster->hosts_by_name, name, &record->host);
	return &record->host;
}

struct host *roster_add_host(struct roster *roster, struct str name, const struct value *implied)
{
	struct host *host = roster_reserve_host(roster, name);

	if (host->record->listed)
		return host;
	host->record->listed = true;
	value_release(host->record->implied.vars);
	host->record->implied.vars = value_retain(implied);
	vec_push(&roster->hosts, host);
	if (!roster->localhost && is_localhost_name(name))
		roster->localhost = host;
	return host;
}

static bool set_variable(const struct roster *roster, struct layer *layer,
                         const struct map_entry *entry)
{
	const struct value *old = map_get_key(layer->vars, entry->key);
	struct value *value = old && roster->config->merge_hashes ? value_merge(old, entry->value)
	                                                          : value_retain(entry->value);
	bool changed = !old || !value_equal(old, value);

	value_unshare(&layer->vars);
	map_set_key(layer->vars, value_retain(entry->key), value);
	return changed;
}

bool roster_set_host_vars(struct roster *roster, struct host *host, const struct value *vars)
{
	struct layer *own = &host->record->own;
	bool changed = false;

	if (map_len(own->vars) == 0 && map_len(vars) > 0) {
		value_release(own->vars);
		own->vars = value_retain(vars);
		return true;
	}
	MAP_EACH (entry, vars)
		changed |= set_variable(roster, own, entry);
	return changed;
}

static void add_group_name(struct buf *out, const struct roster *roster, struct str name)
{
	bool forced =
		str_in_words(str_c(roster->config->force_valid_group_names), "always,silently");

	for (size_t i = 0; i < name.len; i++) {
		unsigned char c = (unsigned char)name.ptr[i];
		bool valid = c >= 0x80 || isalpha(c) || (i > 0 && isdigit(c));

		buf_add_char(out, (char)(valid || !forced ? c : '_'));
	}
}

struct group *roster_find_group(const struct roster *roster, struct str name)
{
	struct buf valid = { 0 };
	struct group *group;

	add_group_name(&valid, roster, name);
	group = table_get(&roster->groups_by_name, buf_str(&valid));
	buf_free(&valid);
	return group;
}

struct group *roster_add_group(struct roster *roster, struct str name)
{
	struct group *group = roster_find_group(roster, name);
	struct buf *valid;

	if (group)
		return group;
	valid = arena_buf(&roster->arena);
	add_group_name(valid, roster, name);
	group = ARENA_NEW(&roster->arena, struct group);
	group->name = buf_c(valid);
	group->own.origin = arena_printf(&roster->arena, "inventory group %s", group->name);
	group->own.vars = value_map();
	group->depth = 1;
	arena_defer(&roster->arena, free_group, group);
	table_put(&roster->groups_by_name, buf_str(valid), group);
	vec_push(&roster->groups, group);
	return group;
}

bool roster_set_group_vars(struct roster *roster, struct group *group, const struct value *vars,
                           struct error *error)
{
	MAP_EACH (entry, vars) {
		int64_t priority;

		if (!str_is(value_str(entry->key), PRIORITY_KEY))
			set_variable(roster, &group->own, entry);
		else if (value_to_int(entry->value, &priority))
			group->priority = value_in(&roster->arena, value_int(priority));
		else
			return error_syntax(error, entry->value->loc,
			                    PRIORITY_KEY " must be a whole number");
	}
	return true;
}

/* Looks from the end that has fewer links: either may have thousands. */
static bool are_linked(const void *a, const struct vec *of_a, const void *b, const struct vec *of_b)
{
	return of_a->len < of_b->len ? vec_contains(of_a, b) : vec_contains(of_b, a);
}

bool roster_join(struct roster *roster, struct group *group, struct host *host)
{
	if (are_linked(host, &host->record->groups, group, roster_direct_hosts(roster, group)))
		return false;
	vec_push(&group->hosts, host);
	vec_push(&host->record->groups, group);
	return true;
}

static void visit_groups(const struct vec *groups, uint64_t mark, struct vec *seen)
{
	VEC_EACH (struct group, group, groups) {
		if (group->mark != mark)
			vec_push(seen, group);
		group->mark = mark;
	}
}

static void add_with_ancestors(struct roster *roster, const struct vec *groups, struct vec *lineage)
{
	uint64_t mark = ++roster->marks;

	visit_groups(groups, mark, lineage);
	VEC_EACH (struct group, group, lineage)
		visit_groups(&group->parents, mark, lineage);
}

void roster_forget_members(struct roster *roster, struct group *group)
{
	struct vec changed = { 0 }, lineage = { 0 };

	vec_push(&changed, group);
	vec_push(&changed, roster->ungrouped);
	add_with_ancestors(roster, &changed, &lineage);
	VEC_EACH (struct group, reached, &lineage) {
		value_release(reached->member_names);
		reached->member_names = NULL;
	}
	vec_free(&changed);
	vec_free(&lineage);
}

static bool descends_from(struct roster *roster, const struct group *group,
                          const struct group *ancestor)
{
	struct vec lineage = { 0 };
	bool found;

	if (group == ancestor || ancestor == roster->all)
		return true;
	if (ancestor->depth >= group->depth || ancestor->children.len == 0)
		return false;
	add_with_ancestors(roster, &group->parents, &lineage);
	found = vec_contains(&lineage, ancestor);
	vec_free(&lineage);
	return found;
}

static bool deepen(struct group *group, unsigned depth)
{
	if (depth <= group->depth)
		return true;
	if (depth > MAX_GROUP_DEPTH)
		return false;
	group->depth = depth;
	VEC_EACH (struct group, child, &group->children)
		if (!deepen(child, depth + 1))
			return false;
	return true;
}

static void link_groups(struct group *parent, struct group *child)
{
	vec_push(&parent->children, child);
	vec_push(&child->parents, parent);
}

bool roster_adopt(struct roster *roster, struct group *parent, struct group *child,
                  struct error *error)
{
	if (are_linked(parent, &parent->children, child, &child->parents))
		return true;
	if (descends_from(roster, parent, child))
		return error_syntax(error, NO_LOC,
		                    "group '%s' cannot be a child of '%s': it would contain itself",
		                    child->name, parent->name);
	if (!deepen(child, parent->depth + 1))
		return error_syntax(error, NO_LOC, "groups nest more than %d deep, at '%s'",
		                    MAX_GROUP_DEPTH, child->name);
	link_groups(parent, child);
	return true;
}

static bool merge_group(struct roster *roster, const struct group *source, struct error *error)
{
	struct group *group = roster_add_group(roster, str_c(source->name));

	if (source->priority)
		group->priority = value_in(&roster->arena, value_retain(source->priority));
	MAP_EACH (entry, source->own.vars)
		set_variable(roster, &group->own, entry);
	VEC_EACH (struct host, host, &source->hosts)
		roster_join(roster, group, roster_reserve_host(roster, str_c(host->name)));
	VEC_EACH (struct group, child, &source->children)
		if (!roster_adopt(roster, group, roster_add_group(roster, str_c(child->name)),
		                  error))
			return false;
	return true;
}

bool roster_merge(struct roster *roster, const struct roster *more, struct error *error)
{
	VEC_EACH (struct host, source, &more->hosts) {
		const struct host_record *record = source->record;
		struct host *host =
			roster_add_host(roster, str_c(source->name), record->implied.vars);

		roster_set_host_vars(roster, host, record->own.vars);
	}
	VEC_EACH (struct group, group, &more->groups)
		roster_add_group(roster, str_c(group->name));
	VEC_EACH (struct group, group, &more->groups)
		if (!merge_group(roster, group, error))
			return false;
	return true;
}

void roster_settle_host(struct roster *roster, struct host *host)
{
	struct vec *groups = &host->record->groups;
	size_t ungrouped_at = groups->len;
	bool has_group = false;

	for (size_t i = 0; i < groups->len; i++) {
		if (groups->items[i] == roster->ungrouped)
			ungrouped_at = i;
		else if (groups->items[i] != roster->all)
			has_group = true;
	}
	if (has_group && ungrouped_at < groups->len) {
		vec_remove_at(groups, ungrouped_at);
		roster->ungrouped_is_stale = true;
	} else if (!has_group && host->record->listed) {
		roster_join(roster, roster->ungrouped, host);
	}
}

void roster_settle_group(struct roster *roster, struct group *group)
{
	if (group != roster->all && group->parents.len == 0)
		link_groups(roster->all, group);
}

void roster_settle(struct roster *roster)
{
	VEC_EACH (struct group, group, &roster->groups)
		roster_settle_group(roster, group);
	VEC_EACH (struct host, host, &roster->hosts)
		roster_settle_host(roster, host);
}

const struct vec *roster_direct_hosts(struct roster *roster, struct group *group)
{
	size_t kept = 0;

	if (group != roster->ungrouped || !roster->ungrouped_is_stale)
		return &group->hosts;
	VEC_EACH (struct host, host, &group->hosts)
		if (vec_contains(&host->record->groups, group))
			group->hosts.items[kept++] = host;
	group->hosts.len = kept;
	roster->ungrouped_is_stale = false;
	return &group->hosts;
}

void roster_members(struct roster *roster, struct group *group, struct vec *hosts)
{
	uint64_t mark = ++roster->marks;
	struct vec family = { 0 };

	vec_push(&family, group);
	VEC_EACH (struct group, member, &family) {
		const struct vec *direct = roster_direct_hosts(roster, member);

		VEC_EACH (struct host, host, direct) {
			if (host->record->mark != mark &&
			    (host->record->listed || group != roster->all))
				vec_push(hosts, host);
			host->record->mark = mark;
		}
		visit_groups(&member->children, mark, &family);
	}
	vec_free(&family);
}

static int64_t priority_of(const struct group *group)
{
	return group->priority ? group->priority->integer : 1;
}

static int compare_strength(const void *left, const void *right)
{
	const struct group *a = *(struct group *const *)left;
	const struct group *b = *(struct group *const *)right;

	if (a->depth != b->depth)
		return a->depth < b->depth ? -1 : 1;
	if (priority_of(a) != priority_of(b))
		return priority_of(a) < priority_of(b) ? -1 : 1;
	return strcmp(a->name, b->name);
}

void roster_groups_of(struct roster *roster, const struct host *host, struct vec *groups)
{
	struct vec lineage = { 0 };

	add_with_ancestors(roster, &host->record->groups, &lineage);
	if (lineage.len > 1)
		qsort((void *)lineage.items, lineage.len, sizeof(*lineage.items), compare_strength);
	VEC_EACH (struct group, group, &lineage)
		if (group != roster->all)
			vec_push(groups, group);
	vec_free(&lineage);
}
