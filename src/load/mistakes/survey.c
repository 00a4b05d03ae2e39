#include "load/mistakes/survey.h"

#include "base/convert.h"
#include "base/keyvalue.h"
#include "base/path.h"
#include "load/mistakes/stand_in.h"
#include "module_utils/params.h"
#include "template/template.h"

#include <string.h>

struct survey *survey_new(struct validation *validation)
{
	struct arena *arena = validation->arena;
	struct survey *survey = ARENA_NEW(arena, struct survey);

	*survey = (struct survey){
		.validation = validation,
		.arena = arena,
		.by_name = arena_table(arena),
		.variables = arena_vec(arena),
		.reads = arena_vec(arena),
		.bare_loops = arena_vec(arena),
		.recursions = arena_vec(arena),
		.modes = arena_vec(arena),
		.has_unread_vars =
			validation->is_role_alone || inventory_is_stand_in(validation->project),
		.plays = arena_table(arena),
		.seen_maps = arena_table(arena),
		.known_reads = arena_table(arena),
		.has_facts = strcmp(validation->project->config->fact_caching, "memory") != 0,
	};
	return survey;
}

struct variable *survey_variable(struct survey *survey, struct str name)
{
	struct variable *variable = table_get(survey->by_name, name);

	if (variable)
		return variable;
	variable = ARENA_NEW(survey->arena, struct variable);
	variable->name = arena_dup(survey->arena, name);
	variable->values = arena_vec(survey->arena);
	variable->setters = arena_vec(survey->arena);
	table_put(survey->by_name, name, variable);
	vec_push(survey->variables, variable);
	return variable;
}

static const struct value *keep(struct survey *survey, const struct value *value)
{
	return value_in(survey->arena, value_retain(value));
}

static struct variable *variable_named(struct survey *survey, const struct value *name)
{
	survey->has_unread_vars |= name && template_is_template(name);
	return survey_variable(survey, value_str(name));
}

static void declare(struct survey *survey, const struct value *name)
{
	if (name)
		variable_named(survey, name)->is_declared = true;
}

static void add_vars(struct survey *survey, const struct value *vars, bool are_defaults)
{
	LIST_EACH (map, vars)
		add_vars(survey, map, are_defaults);
	if (!map_len(vars) || table_get(survey->seen_maps, ADDRESS_KEY(vars)))
		return;
	table_put(survey->seen_maps, ADDRESS_KEY(vars), keep(survey, vars));
	MAP_EACH (entry, vars) {
		struct variable *variable = variable_named(survey, entry->key);

		variable->is_declared = true;
		variable->is_default |= are_defaults;
		vec_push(variable->values, entry->value);
	}
}

void survey_add_vars(struct survey *survey, const struct value *vars)
{
	add_vars(survey, vars, false);
}

void survey_add_vars_file(struct survey *survey, const char *path)
{
	struct error ignored;
	const struct value *vars = project_vars_file(survey->validation->project, path, &ignored);

	survey->has_unread_vars |= !vars;
	add_vars(survey, vars, false);
}

static struct surveyed_play *play_of(struct survey *survey, const struct play *play)
{
	struct surveyed_play *surveyed = table_get(survey->plays, ADDRESS_KEY(play));

	if (!surveyed) {
		surveyed = ARENA_NEW(survey->arena, struct surveyed_play);
		table_put(survey->plays, ADDRESS_KEY(play), surveyed);
	}
	return surveyed;
}

void survey_add_hosts(struct survey *survey, const struct play *play, const struct vec *hosts)
{
	play_of(survey, play)->hosts = hosts->len ? hosts : NULL;
}

static struct read *push_read(struct survey *survey, struct vec *list, struct read read)
{
	struct read *copy = ARENA_NEW(survey->arena, struct read);

	*copy = read;
	vec_push(list, copy);
	return copy;
}

/* `how` has all that the rows of template_reads() do not say. */
static void add_reads(struct survey *survey, const struct value *rows, struct read how)
{
	LIST_EACH (row, rows) {
		how.variable = survey_variable(survey, map_get(row, "name")->string);
		if (value_truthy(map_get(row, "is_optional"))) {
			how.variable->is_optional = true;
			continue;
		}

		struct read *read = push_read(survey, survey->reads, how);
		bool is_conditional = value_truthy(map_get(row, "is_conditional"));

		read->attribute = value_c(map_get(row, "attribute"));
		read->is_certain &= !is_conditional;
		if (!map_get(row, "line")->integer)
			continue;
		read->loc.line = (uint32_t)map_get(row, "line")->integer;
		read->loc.column = (uint32_t)map_get(row, "column")->integer;
		/* A branch of a template file may be for another task that uses the file. */
		if (is_conditional)
			read->time = READ_ELSEWHERE;
	}
}

/* A finding must not quote what was encrypted, so such text is not looked into. */
static const struct value *reads_of(struct survey *survey, const struct value *text,
                                    enum template_form form)
{
	if (!value_is(text, V_STRING) || !text->trusted || text->secrecy ||
	    (form == TEMPLATE_VALUE && !template_is_template(text)))
		return NULL;

	struct buf key = { 0 };

	buf_add_c(&key, form == TEMPLATE_VALUE ? "value " : "condition ");
	buf_add(&key, text->string);

	const struct value *rows = table_get(survey->known_reads, buf_str(&key));

	if (!rows) {
		rows = value_in(survey->arena, template_reads(text, form));
		table_put(survey->known_reads, buf_str(&key), rows);
	}
	buf_free(&key);
	return rows;
}

static void read_value(struct survey *survey, const struct value *value, enum template_form form,
                       struct read how)
{
	if (!value)
		return;
	how.loc = value->loc.file ? value->loc : how.loc;
	LIST_EACH (item, value) {
		read_value(survey, item, form, how);
		/* A condition that is false spares the next ones. */
		how.is_certain &= form != TEMPLATE_CONDITION;
	}
	MAP_EACH (entry, value)
		read_value(survey, entry->value, TEMPLATE_VALUE, how);
	add_reads(survey, reads_of(survey, value, form), how);
}

static struct read read_at(const struct survey *survey, enum read_time time, bool is_certain)
{
	return (struct read){ .loc = survey->task->loc, survey->task, time, is_certain };
}

static bool may_be_empty(const struct task *task)
{
	const struct value *loop = task->keywords[K_LOOP];

	return loop && (!list_len(loop) || (task->lookup && any_is_template(loop)));
}

/* False if the task may not run though no `when` guards it, or if the run outlives its failure. */
static bool failure_is_certain(const struct survey *survey, const struct task *task)
{
	for (const struct task *node = task; node; node = node->parent) {
		if ((node != task && may_be_empty(node)) || node->is_handler)
			return false;
	}
	return !survey->may_have_ended && !task_may_fail(task);
}

void survey_add_template(struct survey *survey, const struct task *task, const char *path,
                         bool is_certain)
{
	struct str key = str_c(arena_printf(survey->arena, "file %s", path));
	const struct value *rows = table_get(survey->known_reads, key);
	struct read how =
		read_at(survey, READ_IN_TASK,
	                is_certain && failure_is_certain(survey, task) && !may_be_empty(task));

	if (!rows) {
		rows = value_in(survey->arena, template_file_reads(path, task->args));
		table_put(survey->known_reads, key, rows);
	}
	how.loc = (struct loc){ loc_file(path) };
	add_reads(survey, rows, how);
}

static void note_recursion(struct survey *survey, const struct value *value, struct read how)
{
	how.loc = value->loc;
	LIST_EACH (row, reads_of(survey, value, TEMPLATE_VALUE)) {
		if (str_is(map_get(row, "name")->string, how.variable->name) &&
		    !value_truthy(map_get(row, "is_conditional")))
			push_read(survey, survey->recursions, how);
	}
}

void survey_follow_values(struct survey *survey)
{
	for (size_t i = 0; i < survey->reads->len; i++) {
		struct read how = *(const struct read *)survey->reads->items[i];
		struct variable *variable = how.variable;
		/* Another value may override this one. */
		bool is_used = how.is_certain && variable->values->len == 1 &&
		               !variable->is_default && !variable->setters->len;

		if (variable->is_followed)
			continue;
		variable->is_followed = true;
		how.time = READ_ELSEWHERE;
		VEC_EACH (const struct value, value, variable->values) {
			/* Of a list or a map, only the part that is used gets rendered. */
			how.is_certain = is_used && value->type == V_STRING;
			read_value(survey, value, TEMPLATE_VALUE, how);
			note_recursion(survey, value, how);
		}
	}
}

static bool is_computed_include(const struct task *task)
{
	if (!task_is_include(task))
		return false;
	MAP_EACH (entry, task->args) {
		if (template_is_template(entry->value))
			return true;
	}
	return task->more_args;
}

static bool sets_item(const struct task *task)
{
	const struct value *name = map_get(task->keywords[K_LOOP_CONTROL], "loop_var");

	return task->keywords[K_LOOP] &&
	       (!name || template_is_template(name) || str_is(value_str(name), "item"));
}

static void enter_task(struct survey *survey, const struct task *task)
{
	struct surveyed_task *surveyed = ARENA_NEW(survey->arena, struct surveyed_task);

	*surveyed = (struct surveyed_task){
		.position = survey->task ? survey->task->position + 1 : 0,
		.loc = task->loc,
		.play = play_of(survey, task->play),
		.follows_unread = survey->has_unread_tasks,
		.may_have_facts = survey->has_facts || survey->has_unread_tasks,
		.loops = task->keywords[K_LOOP],
		/* A block's condition is evaluated with each item of each task in it. */
		.may_have_item = task->kind == TASK_BLOCK || task->kind == TASK_ROLE,
	};
	if (value_truthy(task_keyword(task, K_NO_LOG)))
		surveyed->no_log_args = keep(survey, task->args);
	for (const struct task *node = task; node; node = node->parent) {
		surveyed->may_have_item |= sets_item(node);
		surveyed->is_unordered |=
			node->is_handler ||
			(node != task && (node->keywords[K_LOOP] || is_computed_include(node)));
	}
	survey->task = surveyed;
}

static void add_setter(struct survey *survey, struct variable *variable)
{
	const struct vec *setters = variable->setters;
	const struct surveyed_task *last = setters->len ? setters->items[setters->len - 1] : NULL;

	if (!last || last->play != survey->task->play ||
	    (survey->task->is_unordered && !last->is_unordered))
		vec_push(variable->setters, survey->task);
}

static void add_vars_files(struct survey *survey, const struct task *root,
                           const struct value *names)
{
	LIST_EACH (name, names)
		add_vars_files(survey, root, name);
	if (!value_is(names, V_STRING))
		return;

	struct error ignored;
	const char *path =
		path_search(survey->arena, value_in(survey->arena, task_search_path(root)), "vars",
	                    value_c(names), &ignored);

	if (path)
		survey_add_vars_file(survey, path);
	else
		survey->has_unread_vars = true;
}

static void add_play(struct survey *survey, const struct task *root)
{
	const struct value *written = root->keywords[K_GATHER_FACTS];
	bool gathers =
		written || survey->validation->project->config->gathering != GATHERING_EXPLICIT;

	if (written)
		value_to_bool(written, &gathers);
	survey->may_have_ended = false;
	survey->has_facts |= gathers;
	survey->task->may_have_facts |= gathers;
	play_of(survey, root->play)->may_gain_hosts =
		survey->changes_inventory || survey->has_unread_tasks;
	/* Its hosts, and so their variables, are in another inventory. */
	survey->has_unread_vars |= !survey->task->play->hosts;
	add_vars(survey, root->play->vars, false);
	add_vars_files(survey, root, root->keywords[K_VARS_FILES]);
	LIST_EACH (prompt, root->keywords[K_VARS_PROMPT])
		declare(survey, map_get(prompt, "name"));
}

static void add_role(struct survey *survey, const struct task *body)
{
	const struct role *role = body->role;

	/* An empty role stands for one that is not there yet, such as a Git submodule. */
	survey->has_unread_vars |= !body->block.len && !list_len(role->defaults) &&
	                           !list_len(role->vars) && !role->dependencies.len;
	add_vars(survey, role->defaults, true);
	add_vars(survey, role->vars, false);
	add_vars(survey, role->params, false);
	add_vars(survey, role->entry_vars, false);
}

static void add_loop(struct survey *survey, const struct task *task, bool is_certain)
{
	const struct value *terms = task->keywords[K_LOOP];
	const struct value *control = task->keywords[K_LOOP_CONTROL];
	struct str lookup = str_c(task->lookup);
	struct read how = read_at(survey, READ_BEFORE_LOOP, is_certain);

	/* That lookup skips what is undefined. */
	if (!str_has_suffix(lookup, "first_found"))
		read_value(survey, terms, TEMPLATE_VALUE, how);
	if (str_in_words(lookup, "items,dict,list,flattened,indexed_items") &&
	    value_is(terms, V_STRING) && !template_is_template(terms)) {
		how.variable = survey_variable(survey, terms->string);
		how.loc = terms->loc;
		push_read(survey, survey->bare_loops, how);
	}
	declare(survey, map_get(control, "loop_var"));
	declare(survey, map_get(control, "index_var"));
	read_value(survey, map_get(control, "break_when"), TEMPLATE_CONDITION,
	           read_at(survey, READ_AFTER_RESULT, false));
}

static void add_keywords(struct survey *survey, const struct task *task, bool is_certain)
{
	static const enum keyword rendered[] = { K_ASYNC,          K_BECOME,      K_BECOME_USER,
		                                 K_CHECK_MODE,     K_CONNECTION,  K_DELAY,
		                                 K_DELEGATE_TO,    K_ENVIRONMENT, K_IGNORE_ERRORS,
		                                 K_NO_LOG,         K_NOTIFY,      K_REMOTE_USER,
		                                 K_RETRIES,        K_RUN_ONCE,    K_TIMEOUT,
		                                 K_MODULE_DEFAULTS };
	static const enum keyword on_result[] = { K_CHANGED_WHEN, K_FAILED_WHEN, K_UNTIL };

	for (size_t i = 0; i < COUNT_OF(rendered); i++)
		read_value(survey, task->keywords[rendered[i]], TEMPLATE_VALUE,
		           read_at(survey, READ_ELSEWHERE, false));
	for (size_t i = 0; i < COUNT_OF(on_result); i++)
		read_value(survey, task->keywords[on_result[i]], TEMPLATE_CONDITION,
		           read_at(survey, READ_AFTER_RESULT, is_certain));
	if (task->keywords[K_REGISTER]) {
		struct variable *variable = variable_named(survey, task->keywords[K_REGISTER]);

		survey->task->registers = variable;
		variable->has_single_result |= !task->keywords[K_LOOP];
		add_setter(survey, variable);
	}
}

static void add_mode(struct survey *survey, const struct task *task, const struct value *mode,
                     bool is_certain)
{
	struct mode_use *use = ARENA_NEW(survey->arena, struct mode_use);

	*use = (struct mode_use){ keep(survey, mode), keep(survey, task->keywords[K_LOOP]),
		                  is_certain };
	vec_push(survey->modes, use);
}

static void add_arguments(struct survey *survey, const struct task *task, bool is_certain)
{
	struct read how = read_at(survey, READ_IN_TASK, is_certain);

	read_value(survey, task->more_args, TEMPLATE_VALUE, how);
	MAP_EACH (entry, task->args) {
		const struct param *param =
			task->module ? param_find(task->module, value_str(entry->key)) : NULL;
		struct str name = str_c(param ? param->name : NULL);
		bool is_expression = param && param->expression;

		/* `debug: var` shows that a variable is undefined, and goes on. */
		if (is_expression && str_is(name, "var"))
			continue;
		read_value(survey, entry->value,
		           is_expression ? TEMPLATE_CONDITION : TEMPLATE_VALUE, how);
		if (param && param->type == P_RAW && str_in_words(name, "mode,directory_mode"))
			add_mode(survey, task, entry->value, is_certain);
	}
}

static void add_set_facts(struct survey *survey, const struct task *task, bool is_for_own_host)
{
	survey->has_unread_vars |= task->more_args || map_get(task->args, RAW_PARAMS);
	MAP_EACH (entry, task->args) {
		struct variable *variable = variable_named(survey, entry->key);

		variable->is_set_fact = true;
		variable->is_declared |= !is_for_own_host;
		add_setter(survey, variable);
	}
}

/* The project's files are searched for names. A role that computes a file's name means its own. */
static bool may_be_elsewhere(const struct task *task, const struct value *file)
{
	struct str name = value_str(file);

	if (str_has_prefix(name, "/") || str_has_prefix(name, "~"))
		return true;
	return template_is_template(file) &&
	       (!task->role || str_contains(name, "..") || str_contains(name, "_dir"));
}

/* The variables that running the module sets. */
static void add_effects(struct survey *survey, const struct task *task)
{
	struct str module = task->module ? str_c(task->module->name) : value_str(task->action);
	bool is_foreign = !task->module || task->module->flags & MODULE_FOREIGN;
	bool gathers = str_has_suffix(module, "facts") || str_has_suffix(module, "setup");

	survey->changes_inventory |= str_in_words(module, "add_host,group_by,meta");
	survey->has_facts |= gathers || is_foreign || str_is(module, "hostname");
	survey->has_unread_vars |= is_foreign && (gathers || str_contains(module, "vars"));
	if (str_in_words(module, "set_fact,add_host")) {
		add_set_facts(survey, task,
		              str_is(module, "set_fact") && !map_get(task->args, "cacheable") &&
		                      !task_keyword(task, K_DELEGATE_FACTS));
	} else if (str_is(module, "include_vars")) {
		declare(survey, map_get(task->args, "name"));
		MAP_EACH (entry, task->args)
			survey->has_unread_vars |= may_be_elsewhere(task, entry->value);
	} else if (task->kind == TASK_META) {
		MAP_EACH (entry, task->args)
			survey->may_have_ended |= str_has_prefix(value_str(entry->value), "end_");
	} else if (str_is(module, "validate_argument_spec")) {
		MAP_EACH (option, map_get(task->args, "argument_spec"))
			declare(survey, option->key);
	}
}

void survey_add_unread_tasks(struct survey *survey)
{
	survey->has_unread_tasks = survey->has_unread_vars = true;
}

void survey_add_task(struct survey *survey, const struct task *task, bool is_reached)
{
	bool is_certain = is_reached && failure_is_certain(survey, task);
	bool runs = is_certain && !task->keywords[K_WHEN] && !may_be_empty(task);

	enter_task(survey, task);
	if (task == task->play->root)
		add_play(survey, task);
	if (task->kind == TASK_ROLE)
		add_role(survey, task);
	add_vars(survey, task->vars, false);
	/* Handlers are walked without the blocks and imports that they are in. */
	for (const struct task *node = task; node && node->is_handler; node = node->parent)
		add_vars(survey, node->vars, false);
	add_vars(survey, task->params, false);
	read_value(survey, task->keywords[K_WHEN], TEMPLATE_CONDITION,
	           read_at(survey, READ_IN_TASK, is_certain && !may_be_empty(task)));
	if (task->keywords[K_LOOP])
		add_loop(survey, task, is_certain && !task->keywords[K_WHEN]);
	add_keywords(survey, task, runs);
	if (task->kind != TASK_BLOCK && task->kind != TASK_ROLE) {
		add_arguments(survey, task, runs);
		add_effects(survey, task);
	}
	if (is_computed_include(task)) {
		survey->has_unread_tasks = true;
		survey->has_unread_vars |= task->kind == TASK_INCLUDE_ROLE;
	}
}
