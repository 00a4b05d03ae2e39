#include "load/playbook/model.h"

#include "base/path.h"
#include "template/template.h"

static void add_role_maps(struct role_maps *maps, const struct role *role)
{
	LIST_EACH (vars, role->vars)
		map_update(maps->vars, vars);
	LIST_EACH (defaults, role->defaults)
		map_update(maps->defaults, defaults);
}

const struct role_maps *play_role_maps(struct play *play)
{
	struct role_maps *maps = &play->role_maps;

	for (; maps->count < play->roles.len; maps->count++) {
		const struct role *role = play->roles.items[maps->count];

		if (!role->all_dependencies)
			break;
		if (maps->count == 0)
			*maps = (struct role_maps){ 0, value_map(), value_map() };
		VEC_EACH (const struct role, dependency, role->all_dependencies)
			add_role_maps(maps, dependency);
		add_role_maps(maps, role);
	}
	return maps;
}

void play_keep_roles(struct play *play, size_t count)
{
	play->roles.len = count;
	if (play->role_maps.count <= count)
		return;
	value_release(play->role_maps.vars);
	value_release(play->role_maps.defaults);
	play->role_maps = (struct role_maps){ 0 };
}

bool any_is_template(const struct value *value)
{
	LIST_EACH (item, value) {
		if (any_is_template(item))
			return true;
	}
	return template_is_template(value);
}

bool task_is_include(const struct task *task)
{
	return task->kind == TASK_INCLUDE_TASKS || task->kind == TASK_INCLUDE_ROLE;
}

const struct task *task_above(const struct task *task)
{
	task = task->parent;
	return task && task_is_include(task) ? task->parent : task;
}

const struct value *task_keyword(const struct task *task, enum keyword keyword)
{
	while (task && !task->keywords[keyword])
		task = task_above(task);
	return task ? task->keywords[keyword] : NULL;
}

void task_keyword_chain(const struct task *task, enum keyword keyword, struct vec *values)
{
	while (task && !task->keywords[keyword])
		task = task_above(task);
	if (task) {
		task_keyword_chain(task_above(task), keyword, values);
		vec_push(values, task->keywords[keyword]);
	}
}

bool task_is_guarded(const struct task *task)
{
	for (const struct task *node = task; node; node = node->parent) {
		if (node->keywords[K_WHEN] || node->is_handler ||
		    (node != task && task_is_include(node)))
			return true;
	}
	return false;
}

static void add_directory(struct value *directories, const char *directory)
{
	if (!list_has_string(directories, str_c(directory)))
		list_push(directories, value_cstring(directory));
}

struct value *task_search_path(const struct task *task)
{
	struct value *directories = value_list();
	struct arena arena = { 0 };

	for (const struct role *role = task->role; role; role = role->parent)
		add_directory(directories, role->path);
	if (task->loc.file && task->loc.file[0] == '/')
		add_directory(directories, path_dirname(&arena, task->loc.file));
	if (task->play && !str_is(value_str(list_at(directories, list_len(directories) - 1)),
	                          task->play->directory))
		list_push(directories, value_cstring(task->play->directory));
	arena_free(&arena);
	return directories;
}

static bool has_collections_in_role(const struct task *task)
{
	for (const struct task *node = task; node && node->role == task->role;
	     node = task_above(node)) {
		if (node->keywords[K_COLLECTIONS])
			return true;
	}
	return task->role->collections;
}

const struct value *task_collections(struct arena *arena, const struct task *task)
{
	const struct role *role = task->role;
	const struct value *listed = task->keywords[K_COLLECTIONS];
	struct value *names = value_in(arena, value_list());

	if (!listed)
		listed = role && role->collections ? role->collections
		                                   : task_keyword(task, K_COLLECTIONS);
	if (role && role->collection)
		list_push(names, value_cstring(role->collection));
	/* Ansible hides the play's from a role, so they serve only names that it would refuse. */
	if (role && listed && !has_collections_in_role(task))
		list_push(names, value_cstring("ansible.legacy"));
	if (value_is(listed, V_STRING))
		list_push(names, value_retain(listed));
	list_extend(names, listed);
	return names;
}

bool task_may_fail(const struct task *task)
{
	for (const struct task *node = task; node; node = node->parent) {
		const struct value *tags = node->keywords[K_TAGS];

		if (node->rescue.len || str_is(value_str(tags), "never") ||
		    list_has_string(tags, STR("never")))
			return true;
	}
	return value_truthy(task_keyword(task, K_IGNORE_ERRORS));
}
