#include "remote/result_files.h"

#include "base/file.h"
#include "base/path.h"

#include <sys/stat.h>

struct result_file {
	const char *path;
	mode_t mode;
	bool was_asked_for;
};

static struct arena arena;
static struct table by_name;

void result_file_declare(const char *name, const char *path)
{
	struct result_file *file = ARENA_NEW(&arena, struct result_file);
	/* Now, since no other thread makes files yet. */
	mode_t mask = umask(077);

	umask(mask);
	file->mode = 0666 & ~mask;
	file->path = arena_dup(&arena, str_c(path));
	table_put(&by_name, str_c(name), file);
}

bool result_file_save(const char *name, struct str text, struct buf *path, struct error *error)
{
	struct result_file *file = table_get(&by_name, str_c(name));

	if (!file)
		return error_set(error, "this run was not asked to write such a file");
	file->was_asked_for = true;
	buf_add_c(path, file->path);
	/* Replacing a device such as /dev/null would break the machine. */
	if (file_exists(file->path) && !file_is_regular(file->path))
		return error_set(error, "cannot write %s: it is not a regular file", file->path);
	return file_make_directories(path_dirname(&arena, file->path), 0777, error) &&
	       file_replace(file->path, text, file->mode, error);
}

bool result_file_was_asked_for(const char *name)
{
	const struct result_file *file = table_get(&by_name, str_c(name));

	return file && file->was_asked_for;
}

void result_files_forget(void)
{
	table_free(&by_name, NULL);
	by_name = (struct table){ 0 };
	arena_free(&arena);
}
