#include "load/playbook/project.h"

#include "base/convert.h"
#include "base/document.h"
#include "base/file.h"
#include "base/guess.h"
#include "base/path.h"
#include "load/playbook/module_search.h"
#include "load/vars_files.h"
#include "python/python.h"
#include "template/template.h"

#include <stdlib.h>
#include <string.h>

void project_free(struct project *project)
{
	table_free(&project->documents, NULL);
	table_free(&project->texts, NULL);
	table_free(&project->directories, NULL);
	table_free(&project->library, NULL);
	table_free(&project->actions, NULL);
	table_free(&project->modules, NULL);
	table_free(&project->groups, NULL);
	vec_free(&project->playbook_directories);
	vec_free(&project->used_paths);
	vec_free(&project->document_paths);
	vec_free(&project->validated_plays);
	value_release(project->tags);
	arena_free(&project->arena);
}

void project_note_tags(struct project *project, const struct value *tags)
{
	LIST_EACH (item, tags)
		project_note_tags(project, item);
	if (value_is_nothing(tags) || value_is_sequence(tags))
		return;
	if (template_is_template(tags)) {
		project->has_computed_tags = true;
		return;
	}

	struct arena arena = { 0 };
	struct str rest = str_c(value_text(&arena, tags)), tag;

	if (!project->tags)
		project->tags = value_map();
	while (str_next_field(&rest, ',', &tag))
		map_set_str(project->tags, str_trim(tag), value_null());
	arena_free(&arena);
}

const char *project_intern(struct project *project, struct str text)
{
	const char *kept = table_get(&project->texts, text);

	if (!kept)
		table_put(&project->texts, text, kept = arena_dup(&project->arena, text));
	return kept;
}

static const struct value *keep(struct project *project, const char *key, struct value *value)
{
	/* A task may yet write the file, and its warnings are still to be shown. */
	if (guess_is_active())
		return value_in(guess_arena(), value);
	if (value)
		table_put(&project->documents, str_c(key), value_in(&project->arena, value));
	return value;
}

static const struct value *load_once(struct project *project, const char *kind, const char *path,
                                     struct value *(*load)(const char *, struct error *),
                                     struct error *error)
{
	char *key = xasprintf("%s %s", kind, path);
	const struct value *value = table_get(&project->documents, str_c(key));

	if (!value && (value = keep(project, key, load(path, error))) && !guess_is_active()) {
		vec_push(&project->used_paths, project_intern(project, str_c(path)));
		vec_push(&project->document_paths, project_intern(project, str_c(path)));
	}
	free(key);
	return value;
}

const struct value *project_document(struct project *project, const char *path, struct error *error)
{
	return load_once(project, "document", path, document_load, error);
}

const struct value *project_vars_file(struct project *project, const char *path,
                                      struct error *error)
{
	return load_once(project, "vars", path, document_load_vars, error);
}

const struct value *project_role_vars(struct project *project, const char *directory,
                                      const char *name, struct error *error)
{
	char *key = xasprintf("role %s/%s", directory, name);
	const struct value *maps = table_get(&project->documents, str_c(key));

	if (!maps) {
		struct value *loaded = value_list();

		if (strcmp(name, "main") == 0 ? vars_files_load_main(directory, loaded, error)
		                              : vars_files_load(directory, name, loaded, error))
			maps = keep(project, key, loaded);
		else
			value_release(loaded);
	}
	free(key);
	return maps;
}

bool project_add_directory(struct project *project, const char *directory, bool is_playbooks,
                           struct error *error)
{
	bool is_first = project->directories.len == 0,
	     is_new = !table_get(&project->directories, str_c(directory));

	if (is_new && !guess_permits(error))
		return false;
	directory = project_intern(project, str_c(directory));
	is_playbooks = is_playbooks && !vec_contains(&project->playbook_directories, directory);
	if (is_playbooks)
		vec_push(&project->playbook_directories, directory);
	if (is_new || is_playbooks)
		python_add_directory(directory, is_playbooks);
	if (!is_new)
		return true;
	table_put(&project->directories, str_c(directory), project);
	vec_push(&project->used_paths, directory);
	return module_search_add(project, directory, error) &&
	       (!is_first || module_search_add_configured(project, error)) &&
	       template_load_plugins(directory, error);
}

bool project_lacks_module(const struct project *project, const struct task *task)
{
	return task->no_module && !task_is_guarded(task) && project->runs(project->state, task);
}

const char *project_top(struct arena *arena, const char *directory)
{
	for (const char *above = directory; path_basename(above)[0];
	     above = path_dirname(arena, above)) {
		if (file_exists(path_join(arena, above, ".git")))
			return above;
	}
	return strcmp(path_basename(directory), "playbooks") == 0 ? path_dirname(arena, directory)
	                                                          : directory;
}
