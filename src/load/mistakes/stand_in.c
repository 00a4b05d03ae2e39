#include "load/mistakes/stand_in.h"

#include "base/file.h"
#include "base/path.h"

static bool is_in_project(struct arena *arena, const struct project *project, const char *path)
{
	VEC_EACH (const char, directory, &project->playbook_directories) {
		if (path_is_within(path, project_top(arena, directory)))
			return true;
	}
	return false;
}

static bool has_only_names(struct arena *arena, const char *path)
{
	const char *directory = path_dirname(arena, path);
	struct buf *text = arena_secret_buf(arena);
	struct error ignored;

	return file_is_regular(path) && file_read(path, text, &ignored) &&
	       !str_contains(buf_str(text), "=") && !str_contains(buf_str(text), ":") &&
	       !file_exists(path_join(arena, directory, "group_vars")) &&
	       !file_exists(path_join(arena, directory, "host_vars"));
}

bool inventory_is_stand_in(const struct project *project)
{
	struct arena arena = { 0 };
	bool is_stand_in = list_len(project->config->inventory) > 0;

	LIST_EACH (source, project->config->inventory) {
		const char *path = path_absolute(&arena, value_c(source));

		if (file_exists(path)
		            ? is_in_project(&arena, project, path) || !has_only_names(&arena, path)
		            : !str_contains(source->string, ","))
			is_stand_in = false;
	}
	arena_free(&arena);
	return is_stand_in;
}
