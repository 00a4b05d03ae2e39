#include "load/playbook/validate_task.h"

#include "base/file.h"
#include "base/path.h"
#include "base/secret.h"
#include "load/mistakes/reference.h"
#include "load/mistakes/survey.h"
#include "load/playbook/module_search.h"
#include "module_utils/foreign/documented.h"
#include "module_utils/params.h"
#include "python/python.h"
#include "template/template.h"

#include <stdlib.h>
#include <string.h>

struct check {
	struct validation *validation;
	const struct task *task;
	bool is_certain;
	size_t problems; /* in templates, so far */
};

static struct table *known(struct validation *validation)
{
	if (!validation->known)
		validation->known = arena_table(validation->arena);
	return validation->known;
}

/* True only for the first call with these bytes. */
static bool is_first_visit(struct validation *validation, struct str key)
{
	if (table_get(known(validation), key))
		return false;
	table_put(validation->known, key, validation);
	return true;
}

void validation_add(struct validation *validation, const struct error *error, bool is_certain)
{
	struct buf key = { 0 };

	buf_printf(&key, "finding %s:%u:%u %s", error->loc.file ? error->loc.file : "",
	           error->loc.line, error->loc.column, error->message);

	struct finding *finding = table_get(known(validation), buf_str(&key));

	if (!finding) {
		finding = ARENA_NEW(validation->arena, struct finding);
		finding->error = *error;
		table_put(validation->known, buf_str(&key), finding);
		if (!validation->findings)
			validation->findings = arena_vec(validation->arena);
		vec_push(validation->findings, finding);
	}
	finding->is_certain = finding->is_certain || is_certain;
	buf_free(&key);
}

static void found(void *state, const struct error *problem)
{
	const struct check *check = state;
	struct error placed = *problem;

	error_place(&placed, check->task ? check->task->loc : NO_LOC);
	if (placed.rule == RULE_OTHER && placed.kind == ERROR_GENERAL)
		placed.rule = RULE_INVALID_ARGUMENT;
	/* The report would show the source line, and the message may quote a value. */
	if (check->task && value_truthy(task_keyword(check->task, K_NO_LOG)))
		secret_add_value(check->task->args);
	validation_add(check->validation, &placed,
	               check->is_certain && placed.rule != RULE_OMITTED_PARAMETER);
}

static void found_in_template(void *state, const struct error *problem)
{
	((struct check *)state)->problems++;
	found(state, problem);
}

/* template_check(), but once for a text without problems: projects repeat theirs many times. */
static void check_templates(struct check *check, const struct value *value, enum template_form form)
{
	struct table *sound = check->validation->sound_texts[form == TEMPLATE_CONDITION];
	size_t problems = check->problems;

	LIST_EACH (item, value)
		check_templates(check, item, form);
	MAP_EACH (entry, value)
		check_templates(check, entry->value, TEMPLATE_VALUE);
	if (!value_is(value, V_STRING) || !value->trusted ||
	    (form != TEMPLATE_CONDITION && !template_is_template(value)))
		return;
	if (!sound)
		sound = check->validation->sound_texts[form == TEMPLATE_CONDITION] =
			arena_table(check->validation->arena);
	if (table_get(sound, value->string))
		return;
	template_check(value, form, found_in_template, check);
	if (check->problems == problems)
		table_put(sound, value->string, sound);
}

void validate_vars(struct validation *validation, const struct value *vars, bool is_certain)
{
	if (vars && is_first_visit(validation, ADDRESS_KEY(vars)))
		check_templates(&(struct check){ validation, NULL, is_certain }, vars,
		                TEMPLATE_VALUE);
}

static void check_conditions(struct check *check, const struct value *conditions)
{
	LIST_EACH (condition, conditions)
		check_conditions(check, condition);
	if (value_is(conditions, V_STRING))
		check_templates(check, conditions, TEMPLATE_CONDITION);
}

static void check_lookup(struct check *check, const struct value *terms)
{
	struct arena arena = { 0 };
	const char *call = arena_printf(&arena, "query('%s')", check->task->lookup);
	struct loc loc = terms->loc;

	if (!strpbrk(check->task->lookup, "'\\"))
		check_templates(check, value_in(&arena, value_trusted(str_c(call), loc)),
		                TEMPLATE_CONDITION);
	arena_free(&arena);
}

static bool holds_nodes(enum keyword keyword)
{
	return keyword == K_BLOCK || keyword == K_RESCUE || keyword == K_ALWAYS ||
	       keyword == K_TASKS || keyword == K_PRE_TASKS || keyword == K_POST_TASKS ||
	       keyword == K_HANDLERS || keyword == K_ROLES || keyword == K_ACTION ||
	       keyword == K_LOCAL_ACTION || keyword == K_ARGS;
}

static void check_keyword(struct check *check, enum keyword keyword, const struct value *value)
{
	const struct keyword_rule *rule = &keyword_rules[keyword];
	struct error error;

	if (rule->is_condition) {
		check_conditions(check, value);
		return;
	}
	/* A name that cannot be rendered is shown as written. */
	check_templates(&(struct check){ check->validation, check->task,
	                                 check->is_certain && keyword != K_NAME },
	                value, TEMPLATE_VALUE);
	if (keyword == K_LOOP_CONTROL)
		check_conditions(check, map_get(value, "break_when"));
	if (keyword == K_LOOP && check->task->lookup)
		check_lookup(check, value);
	if (template_is_template(value) || value->type == V_VAULT)
		return;

	struct value *converted = param_convert(rule->type, value, &error);

	if (!converted)
		error_format(&error, ERROR_GENERAL, value->loc, "%s %s", rule->name, error.message);
	else if (keyword == K_LOOP && !check->task->lookup && !value_is_sequence(value))
		error_format(&error, ERROR_GENERAL, value->loc, LOOP_NEEDS_LIST,
		             value_type_name(value));
	else
		error.message[0] = '\0';
	if (error.message[0])
		found(check, &error);
	value_release(converted);
}

/* The subdirectory in which this argument's file must exist on the controller, or NULL. */
static const char *subdirectory_of(const struct check *check, const struct param *param)
{
	const struct task *task = check->task;
	struct str module = str_c(task->module->name), name = str_c(param->name);
	const struct value *remote = map_get(task->args, "remote_src");

	if (param->template_file)
		return "templates";
	if (str_is(module, "include_vars") && str_in_words(name, "file,dir"))
		return "vars";
	if (str_in_words(module, "copy,unarchive") && str_is(name, "src") && !remote &&
	    !map_get(task->args, "copy") && !task->more_args &&
	    !task_keyword(task, K_MODULE_DEFAULTS))
		return "files";
	if (str_is(module, "script") && str_is(name, "cmd") && check->validation->is_thorough)
		return "files";
	return NULL;
}

/* Projects try a file that may be absent, and copy one that they have built. */
static bool needs_file(const struct check *check)
{
	return check->is_certain && !check->validation->may_have_new_files &&
	       !task_may_fail(check->task) && !check->task->keywords[K_FAILED_WHEN];
}

static bool may_write_on_controller(const struct task *task)
{
	static const char writers[] =
		"assemble,command,copy,file,get_url,git,raw,script,shell,template,unarchive,uri";
	const struct value *delegate = task_keyword(task, K_DELEGATE_TO);
	const struct value *hosts = task->play->root->keywords[K_HOSTS];
	struct str host = value_str(delegate          ? delegate
	                            : list_len(hosts) ? list_at(hosts, 0)
	                                              : hosts);
	struct str dest = value_str(map_get(task->args, "dest"));
	struct str module = str_c(task->module->name);

	if (!(task->module->flags & MODULE_FOREIGN) && !str_in_words(module, writers))
		return str_is(module, "fetch");
	return str_in_words(host, "localhost,127.0.0.1") ||
	       str_is(value_str(task_keyword(task, K_CONNECTION)), "local") ||
	       str_contains(dest, "playbook_dir") || str_contains(dest, "role_path");
}

static void check_file(struct check *check, const struct param *param, const char *subdirectory,
                       const char *name, struct loc loc)
{
	struct arena arena = { 0 };
	struct error error;
	const char *path = path_search(&arena, value_in(&arena, task_search_path(check->task)),
	                               subdirectory, name, &error);

	/* A file outside the project is likely to be made by an earlier task. */
	if (!path && !strchr("/~", name[0])) {
		error.loc = loc;
		found(&(struct check){ check->validation, check->task, needs_file(check) }, &error);
	}

	struct project *project = check->validation->project;
	bool is_vars = str_is(str_c(subdirectory), "vars");

	/* In remote mode any other absolute path is the bastion's. */
	if (path && (is_vars || !strchr("/~", name[0])))
		vec_push(&project->used_paths, project_intern(project, str_c(path)));
	if (path && is_vars)
		vec_push(&project->document_paths, project_intern(project, str_c(path)));
	if (path && check->validation->survey && file_is_regular(path)) {
		if (is_vars)
			survey_add_vars_file(check->validation->survey, path);
		else if (param->template_file)
			survey_add_template(check->validation->survey, check->task, path,
			                    check->is_certain);
	}
	if (path && param->template_file && file_is_regular(path) &&
	    is_first_visit(check->validation,
	                   str_c(arena_printf(&arena, "template %d %s", check->is_certain, path))))
		template_check_file(path, check->task->args, found, check);
	arena_free(&arena);
}

/* For "{{ item }}.j2" and the like, if the items are written out. */
static void check_item_templates(struct check *check, const struct param *param,
                                 const struct value *name)
{
	const struct task *task = check->task;
	struct reference reference;
	struct arena arena = { 0 };

	if (!reference_parse(name, &reference) || !str_is(reference.name, "item") ||
	    (task->lookup && strcmp(task->lookup, "items") != 0) ||
	    map_get(task->keywords[K_LOOP_CONTROL], "loop_var"))
		return;
	LIST_EACH (item, task->keywords[K_LOOP]) {
		const struct value *part = reference_member(&reference, item);

		if (value_str(part).len && !template_is_template(part))
			check_file(check, param, "templates",
			           arena_printf(&arena, "%.*s%s%.*s", STR_FMT(reference.before),
			                        value_c(part), STR_FMT(reference.after)),
			           part->loc);
	}
	arena_free(&arena);
}

/* Its file is the first word, which is looked for only if it is plain. */
static void check_script(struct check *check, const struct param *param, const struct value *line)
{
	struct str rest = line->string, word = { 0 };

	str_next_word(&rest, &word);

	char *name = str_dup(word);

	if (name[0] && !strpbrk(name, "{'\"\\"))
		check_file(check, param, "files", name, line->loc);
	free(name);
}

static void check_files(struct check *check, const struct param *param, const struct value *written)
{
	const char *subdirectory = subdirectory_of(check, param);

	if (!subdirectory || !value_str(written).len)
		return;
	if (strcmp(param->name, "cmd") == 0)
		check_script(check, param, written);
	else if (!template_is_template(written))
		check_file(check, param, subdirectory, value_c(written), written->loc);
	else if (check->validation->is_thorough && param->template_file)
		check_item_templates(check, param, written);
}

static const struct module *module_to_run(const struct check *check)
{
	const struct task *task = check->task;
	const struct module *wider = module_search_wider(check->validation->project, task,
	                                                 task->action, task->module, task->args);
	const struct module *module = wider ? wider : task->module;

	if (module->flags & (MODULE_PYTHON | MODULE_ACTION_PLUGIN))
		python_note_use(module->flags & MODULE_PYTHON ? "module" : "action",
		                str_c(module->name));
	return module;
}

/* A required parameter may also come from the environment, which documentation does not say. */
static void check_documented(struct check *check, const struct module *foreign,
                             bool more_may_follow)
{
	struct check doubtful = { check->validation, check->task };
	struct arena arena = { 0 };
	struct error error;
	const struct module *module = module_documented(&arena, foreign, &error);
	bool is_exact = module && module_documentation_is_exact(foreign);

	if (module) {
		params_validate(module, check->task->args,
		                &(struct params_validation){ template_is_template, true, found,
		                                             is_exact ? check : &doubtful });
		params_validate(module, check->task->args,
		                &(struct params_validation){ template_is_template, more_may_follow,
		                                             found, &doubtful });
	} else {
		error_prefix(&error, "the module '%s'", foreign->name);
		found(&doubtful, &error);
	}
	arena_free(&arena);
}

static void check_arguments(struct check *check)
{
	const struct task *task = check->task;
	bool more_may_follow = task->more_args || task_keyword(task, K_MODULE_DEFAULTS);

	MAP_EACH (entry, task->args) {
		const struct param *param =
			task->module ? param_find(task->module, value_str(entry->key)) : NULL;

		if (param && param->expression && entry->value->type != V_MAP)
			check_conditions(check, entry->value);
		else if (!param || !param->expression)
			check_templates(check, entry->value, TEMPLATE_VALUE);
		if (param)
			check_files(check, param, entry->value);
	}
	if (task->more_args)
		check_templates(check, task->more_args, TEMPLATE_VALUE);
	if (!task->module || task->kind == TASK_BLOCK)
		return;

	const struct module *module = module_to_run(check);

	check->validation->may_have_new_files |= may_write_on_controller(task);
	if (check->validation->is_thorough &&
	    module->flags & (MODULE_PYTHON | MODULE_ACTION_PLUGIN))
		check_documented(check, module, more_may_follow);
	else
		params_validate(module, task->args,
		                &(struct params_validation){ template_is_template, more_may_follow,
		                                             found, check });
}

static void check_role(struct check *check, const struct role *role)
{
	LIST_EACH (vars, role->defaults)
		validate_vars(check->validation, vars, false);
	LIST_EACH (vars, role->vars)
		validate_vars(check->validation, vars, false);
	check_templates(check, role->params, TEMPLATE_VALUE);
}

static void check_allowed(struct validation *validation, const struct task *task)
{
	const struct project *project = validation->project;
	struct error error;

	if (project->allows && !project->allows(project->state, task, &error))
		found(&(struct check){ validation, task, true }, &error);
}

void validate_task(struct validation *validation, const struct task *task, bool is_certain)
{
	struct check check = { validation, task, is_certain };
	/* A task's own `when` guards the rest of it, but is itself evaluated. */
	struct check inside = { validation, task, is_certain && !task->keywords[K_WHEN] };

	if (validation->survey)
		survey_add_task(validation->survey, task, is_certain);
	for (enum keyword keyword = 0; keyword < KEYWORD_COUNT; keyword++) {
		if (task->keywords[keyword] && !holds_nodes(keyword))
			check_keyword(keyword == K_WHEN ? &check : &inside, keyword,
			              task->keywords[keyword]);
	}
	check_allowed(validation, task);
	if (task->kind == TASK_ROLE)
		check_role(&inside, task->role);
	if (task->no_module)
		validation_add(validation, task->no_module,
		               project_lacks_module(validation->project, task));
	if (task->args)
		check_arguments(&inside);
}
