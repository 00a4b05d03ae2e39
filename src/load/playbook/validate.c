/* The walk of validation: through a play, into its includes, and from notifications to handlers. */
#include "load/playbook/validate_task.h"

#include "base/json.h"
#include "load/mistakes/survey.h"
#include "load/playbook/loader.h"
#include "module_utils/params.h"
#include "template/template.h"

#include <glob.h>

struct walk {
	struct validation *validation;
	struct play *play;
	struct arena arena;
	struct table included;
	struct vec *notifications; /* of struct notification */
	bool has_unknown_handlers;
};

struct notification {
	const struct value *name;
	bool is_certain;
};

static void walk_tasks(struct walk *walk, const struct vec *tasks, bool is_certain);

static void note_notifications(struct walk *walk, const struct value *names, bool is_certain)
{
	LIST_EACH (name, names)
		note_notifications(walk, name, is_certain);
	if (!value_is(names, V_STRING) || template_is_template(names))
		return;

	struct notification *notification = ARENA_NEW(&walk->arena, struct notification);

	*notification = (struct notification){ names, is_certain };
	vec_push(walk->notifications, notification);
}

static void walk_inclusion(struct walk *walk, const struct task *include, const struct value *args,
                           bool is_certain)
{
	struct loader loader = { walk->validation->project, &walk->arena };
	struct buf *key = arena_buf(&walk->arena);

	buf_printf(key, "%d %s ", is_certain,
	           include->role ? include->role->path : include->loc.file);
	json_write(key, args, NULL);
	if (table_get(&walk->included, buf_str(key)))
		return;
	table_put(&walk->included, buf_str(key), walk);

	struct task *loaded = load_include(&loader, include, args, NULL);

	/* What is loaded for an item may need the item. */
	for (size_t i = 0; loader.problems && i < loader.problems->len; i++) {
		const struct error *problem = loader.problems->items[i];

		validation_add(
			walk->validation, problem,
			is_certain && !include->keywords[K_LOOP] &&
				!(problem->kind == ERROR_NOT_FOUND && task_may_fail(include)));
	}
	if (loader.problems && walk->validation->survey)
		survey_add_unread_tasks(walk->validation->survey);
	if (loaded)
		walk_tasks(walk, &(struct vec){ (void **)&loaded, 1 }, is_certain);
}

/* "setup-{{ family }}.yml" may be any of the role's setup-*.yml. */
static void guess_files(struct walk *walk, const struct task *include, struct str name)
{
	struct buf *pattern = arena_buf(&walk->arena);
	glob_t matches = { 0 };
	size_t at;

	if (str_take_prefix(&name, "{{ role_path }}/tasks/") || !str_has_prefix(name, "/"))
		buf_printf(pattern, "%s/tasks/", include->role->path);
	while ((at = str_find(name, STR("{{"))) != STR_NOT_FOUND) {
		size_t end = str_find(str_from(name, at), STR("}}"));

		buf_printf(pattern, "%.*s*", STR_FMT(str_slice(name, 0, at)));
		name = end == STR_NOT_FOUND ? STR("") : str_from(name, at + end + 2);
	}
	buf_add(pattern, name);
	glob(buf_c(pattern), 0, NULL, &matches);
	for (size_t i = 0; i < matches.gl_pathc; i++) {
		struct str path = str_c(matches.gl_pathv[i]);
		struct value *args = value_in(&walk->arena, value_map());

		map_set(args, "file", value_string(path));
		if (str_has_suffix(path, ".yml") || str_has_suffix(path, ".yaml"))
			walk_inclusion(walk, include, args, false);
	}
	globfree(&matches);
}

/* Not inlined, so that its error takes no room while the walk is deep. */
__attribute__((noinline)) static const struct value *plain_arguments(struct walk *walk,
                                                                     const struct task *include)
{
	struct error ignored;

	MAP_EACH (entry, include->args) {
		if (template_is_template(entry->value))
			return NULL;
	}
	return include->more_args
	               ? NULL
	               : value_in(&walk->arena, params_resolve(include->module, include->args, NULL,
	                                                       NULL, &ignored));
}

static void walk_include(struct walk *walk, const struct task *include, bool is_certain)
{
	const struct value *args = plain_arguments(walk, include);

	if (args) {
		walk_inclusion(walk, include, args, is_certain);
		return;
	}
	walk->validation->project->has_computed_tags = true;
	walk->validation->project->has_computed_roles |= include->kind == TASK_INCLUDE_ROLE;
	walk->has_unknown_handlers =
		walk->has_unknown_handlers || include->kind == TASK_INCLUDE_ROLE || !include->role;
	if (include->kind != TASK_INCLUDE_TASKS || !include->role || !walk->validation->is_thorough)
		return;
	MAP_EACH (entry, include->args) {
		if (template_is_template(entry->value))
			guess_files(walk, include, entry->value->string);
	}
}

static void walk_tasks(struct walk *walk, const struct vec *tasks, bool is_certain)
{
	VEC_EACH (const struct task, task, tasks) {
		bool is_reached = is_certain && !task->keywords[K_WHEN];

		validate_task(walk->validation, task, is_certain);
		project_note_tags(walk->validation->project, task->keywords[K_TAGS]);
		note_notifications(walk, task->keywords[K_NOTIFY], is_reached);
		if (task_is_include(task))
			walk_include(walk, task, is_reached);
		walk_tasks(walk, &task->block, is_reached);
		walk_tasks(walk, &task->rescue, is_reached);
		walk_tasks(walk, &task->always, is_reached);
	}
}

/* Each leads to a handler's task: that of a role, if any has it. */
struct handler_index {
	struct table names;
	struct table beginnings; /* of templates, which are taken to stand for any text */
};

static void index_names(struct handler_index *index, const struct task *handler,
                        const struct value *written)
{
	struct str text = value_str(written);
	bool is_template = written && template_is_template(written);
	struct table *table = is_template ? &index->beginnings : &index->names;

	LIST_EACH (item, written)
		index_names(index, handler, item);
	if (is_template)
		text = str_slice(text, 0, str_find(text, STR("{")));
	if ((is_template || text.len) && (handler->role || !table_get(table, text)))
		table_put(table, text, handler);
}

static bool has_handler(const struct table *table, struct str key, bool needs_role)
{
	const struct task *handler = table_get(table, key);

	return handler && (handler->role || !needs_role);
}

static bool may_notify(const struct handler_index *index, struct str name, bool needs_role)
{
	size_t colon = str_find(name, STR(" : "));

	if (has_handler(&index->names, name, needs_role))
		return true;
	for (size_t len = 0; index->beginnings.len && len <= name.len; len++) {
		if (has_handler(&index->beginnings, str_slice(name, 0, len), needs_role))
			return true;
	}
	return colon != STR_NOT_FOUND && may_notify(index, str_from(name, colon + 3), true);
}

static void refuse_notification(struct walk *walk, const struct notification *notification)
{
	struct suggestion suggestion = { .word = notification->name->string };
	struct error error;

	VEC_EACH (const struct handler, handler, &walk->play->handlers)
		suggest_offer(&suggestion, value_str(handler->task->keywords[K_NAME]));
	error_format(&error, ERROR_GENERAL, notification->name->loc,
	             "no handler is named '%s' or listens for it", value_c(notification->name));
	suggest_hint(&suggestion, &error);
	error.rule = RULE_MISSING_HANDLER;
	validation_add(walk->validation, &error,
	               notification->is_certain && !walk->validation->is_role_alone &&
	                       walk->validation->project->config->error_on_missing_handler);
}

static void check_notifications(struct walk *walk)
{
	struct handler_index index = { 0 };

	VEC_EACH (const struct handler, handler, &walk->play->handlers) {
		index_names(&index, handler->task, handler->task->keywords[K_NAME]);
		index_names(&index, handler->task, task_keyword(handler->task, K_LISTEN));
	}
	VEC_EACH (const struct notification, notification, walk->notifications) {
		if (!may_notify(&index, notification->name->string, false))
			refuse_notification(walk, notification);
	}
	table_free(&index.names, NULL);
	table_free(&index.beginnings, NULL);
}

static bool is_unconditional(const struct task *task)
{
	while (task && !task->keywords[K_WHEN])
		task = task->parent;
	return !task;
}

static void validate_play(struct validation *validation, struct play *play)
{
	struct walk walk = { validation, play };
	size_t handlers = play->handlers.len, roles = play->roles.len;

	vec_push(&validation->project->validated_plays, play);
	walk.notifications = arena_vec(&walk.arena);
	for (const struct task *node = play->root; node; node = node->parent)
		project_note_tags(validation->project, node->keywords[K_TAGS]);
	validate_task(validation, play->root, is_unconditional(play->root));
	for (size_t i = 0; i < COUNT_OF(play->sections); i++)
		walk_tasks(&walk, &play->sections[i], is_unconditional(play->root));
	VEC_EACH (struct handler, handler, &play->handlers)
		walk_tasks(&walk, &(struct vec){ (void **)&handler->task, 1 },
		           is_unconditional(handler->task->parent));
	if (!walk.has_unknown_handlers)
		check_notifications(&walk);
	/* The included roles join the play when it runs, not now. */
	play->handlers.len = handlers;
	play_keep_roles(play, roles);
	table_free(&walk.included, NULL);
	arena_free(&walk.arena);
}

void validate_plays(struct validation *validation, const struct vec *plays)
{
	VEC_EACH (struct play, play, plays)
		validate_play(validation, play);
}
