#include "engine/task_input.h"

#include "base/file.h"
#include "base/path.h"
#include "engine/invoke.h"
#include "engine/withheld.h"
#include "module_utils/params.h"
#include "record/digest.h"

#include <stdlib.h>
#include <sys/stat.h>

#define MAX_TREE_DEPTH 40

/* The task's input as it would be now. */
struct survey {
	uint64_t time; /* when it ran */
	uint64_t digest;
	bool is_unknown, has_newer_file;
};

static bool is_one_of(const struct module *module, const char *names)
{
	return module && !(module->flags & MODULE_FOREIGN) &&
	       str_in_words(str_c(module->name), names);
}

/* debug, assert and their like leave nothing behind. */
static bool has_input(const struct task *task)
{
	unsigned flags = task->module ? task->module->flags : 0;

	return (!(flags & MODULE_INSTANT) || flags & MODULE_SETS_VARS) &&
	       !map_get(task->keywords[K_LOOP_CONTROL], "break_when");
}

/* The items of a loop that sets variables may build on each other, so only the list counts. */
static const struct value *item_that_counts(const struct host_task *host_task)
{
	const struct module *module = host_task->task_run->task->module;

	return host_task->loop_vars && module && module->flags & MODULE_SETS_VARS
	               ? map_next(host_task->loop_vars, NULL)->value
	               : NULL;
}

static uint64_t digest_of_input(const struct value *arguments, uint64_t rendered)
{
	return digest_shortened(digest_of_value(rendered, arguments));
}

uint64_t task_input_used(const struct host_task *host_task, const struct item_run *item_run)
{
	const struct value *item = item_that_counts(host_task);

	if (!has_input(host_task->task_run->task))
		return 0;
	return digest_of_input(item ? item : item_run->arguments,
	                       item_run->rendered && is_one_of(item_run->module, "template")
	                               ? item_run->rendered
	                               : 0);
}

uint64_t task_input_extended(uint64_t loop, uint64_t item)
{
	return item ? digest_shortened(digest_of_number(loop, item)) : 0;
}

/* Only files count: a bastion's directories are always new. */
static bool has_newer_file(const char *path, uint64_t time, int depth)
{
	struct arena arena = { 0 };
	struct vec names = { 0 };
	struct error ignored;
	struct stat status;
	bool has = false;

	if (stat(path, &status) != 0 || depth > MAX_TREE_DEPTH)
		return false;
	if (!S_ISDIR(status.st_mode))
		return (status.st_mtim.tv_sec * 1000000) + (status.st_mtim.tv_nsec / 1000) >
		       (int64_t)time;
	file_list(path, &names, &ignored);
	VEC_EACH (const char, name, &names)
		has = has || has_newer_file(path_join(&arena, path, name), time, depth + 1);
	vec_free_all(&names, free);
	arena_free(&arena);
	return has;
}

/* The project's file or directory that the module sends, or NULL. */
static const char *find_source(struct scope *scope, struct arena *arena,
                               const struct module *module, const struct value *args)
{
	struct str name = value_str(map_get(args, "src")),
		   command = value_str(map_get(args, "cmd"));
	struct error ignored;

	if (is_one_of(module, "script"))
		str_next_field(&command, ' ', &name);
	else if (!is_one_of(module, "template,copy,unarchive,assemble,synchronize") ||
	         value_truthy(map_get(args, "remote_src")) ||
	         str_is(value_str(map_get(args, "mode")), "pull"))
		return NULL;
	if (!name.len)
		return NULL;
	return path_search(arena, scope->context.search_path,
	                   is_one_of(module, "template") ? "templates" : "files",
	                   arena_dup(arena, name), &ignored);
}

/* 0 if it cannot be told. */
static uint64_t survey_module(struct survey *survey, struct scope *scope, struct item_run *item_run)
{
	const struct module *module = item_run->module;
	const struct value *given = item_run->arguments;
	struct arena *arena = &item_run->arena;
	struct error ignored;

	/* This also makes the module's secret parameters known, for the tasks that follow. */
	const struct value *args =
		module->flags & (MODULE_FOREIGN | MODULE_INSTANT)
			? NULL
			: value_in(arena, params_resolve(module, given, NULL, NULL, &ignored));
	const char *source = find_source(scope, arena, module, args);
	bool is_template = is_one_of(module, "template");
	struct buf *text = arena_buf(arena);
	uint64_t draws = template_draws();

	if (is_template && source &&
	    template_render_file(&scope->context, source, args, text, &ignored) &&
	    draws == template_draws())
		return digest_of_input(given, digest_of_text(0, buf_str(text)));
	survey->has_newer_file |= source && has_newer_file(source, survey->time, 0);
	return is_template ? 0 : digest_of_input(given, 0);
}

static uint64_t survey_item(struct survey *survey, struct host_task *host_task)
{
	const struct value *item = item_that_counts(host_task), *failed;
	struct item_run item_run = { 0 };
	uint64_t digest = 0;

	if (item)
		return digest_of_input(item, 0);
	if (!scope_when(host_task->scope, &failed, &item_run.error))
		return 0;
	if (failed)
		return digest_of_input(NULL, 0);
	if (invoke_render(host_task, &item_run))
		digest = survey_module(survey, host_task->scope, &item_run);
	arena_free(&item_run.arena);
	return digest;
}

static bool visit_item(void *state, struct host_task *host_task)
{
	struct survey *survey = state;
	uint64_t item = survey_item(survey, host_task);

	survey->is_unknown |= !item;
	survey->digest = task_input_extended(survey->digest, item);
	return true;
}

static void survey_loop(struct survey *survey, struct host_task *host_task)
{
	const struct task *task = host_task->task_run->task;

	/* Each item sees the result of the one before. */
	if (task->keywords[K_REGISTER])
		scope_overlay(host_task->scope, task->keywords[K_REGISTER]->string,
		              withheld_new(host_task->scope->run, "", task->loc));
	survey->is_unknown |= !loop_visit(host_task, NULL, visit_item, survey);
	host_task->loop_vars = NULL;
}

/* Nothing is looked up, since a lookup may run a command. */
static struct survey survey_task(struct host_task *host_task, const struct entry *recorded)
{
	struct survey survey = { recorded->time };
	uint64_t draws = template_draws();

	host_task->scope->context.forbids_lookups = true;
	withheld_tolerate(true);
	if (recorded->kind != ENTRY_ITEM && host_task->task_run->task->keywords[K_LOOP])
		survey_loop(&survey, host_task);
	else
		survey.is_unknown = !(survey.digest = survey_item(&survey, host_task));
	withheld_tolerate(false);
	host_task->scope->context.forbids_lookups = false;
	survey.is_unknown |= draws != template_draws();
	return survey;
}

bool task_input_differs(struct host_task *host_task, const struct entry *recorded)
{
	if (!has_input(host_task->task_run->task))
		return false;

	struct survey now = survey_task(host_task, recorded);

	/* A template with template_run_date differs from one rendering to the next. */
	return now.has_newer_file || (!now.is_unknown && now.digest != recorded->input &&
	                              now.digest == survey_task(host_task, recorded).digest);
}
