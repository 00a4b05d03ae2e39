#include "base/path.h"

#include "base/file.h"

#include <assert.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *path_join(struct arena *arena, const char *directory, const char *name)
{
	if (name[0] == '/' || !directory[0])
		return arena_dup(arena, str_c(name));
	return arena_printf(arena, "%s%s%s", directory,
	                    str_has_suffix(str_c(directory), "/") ? "" : "/", name);
}

struct str path_directory_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return (struct str){ path, slash ? (size_t)(slash - path) : 0 };
}

const char *path_directory(struct arena *arena, const char *path)
{
	const char *directory = path_dirname(arena, path);

	return *directory ? directory : ".";
}

const char *path_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

const char *path_dirname(struct arena *arena, const char *path)
{
	struct str head = { path, (size_t)(path_basename(path) - path) };
	struct str trimmed = str_trim_right(head, "/");

	return arena_dup(arena, trimmed.len ? trimmed : head);
}

const char *path_normalize(struct arena *arena, const char *path)
{
	struct buf *out = arena_buf(arena);
	struct str rest = str_c(path), part;
	size_t slashes = strspn(path, "/");
	size_t removable = 0;

	/* POSIX leaves exactly two leading slashes to the system, and so does Python. */
	buf_add_c(out, slashes == 2 ? "//" : slashes ? "/" : "");

	size_t root = out->len;

	while (str_next_field(&rest, '/', &part)) {
		bool goes_up = str_is(part, "..");

		if (part.len == 0 || str_is(part, ".") || (goes_up && root && !removable))
			continue;
		if (goes_up && removable) {
			const char *slash = strrchr(buf_c(out) + root, '/');

			buf_truncate(out, slash ? (size_t)(slash - out->ptr) : root);
			removable--;
			continue;
		}
		if (out->len > root)
			buf_add_char(out, '/');
		buf_add(out, part);
		removable += !goes_up;
	}
	return out->len ? buf_c(out) : ".";
}

static const char *home_of(struct arena *arena, struct str user)
{
	struct passwd entry, *found = NULL;
	char strings[4096];

	if (user.len)
		getpwnam_r(arena_dup(arena, user), &entry, strings, sizeof(strings), &found);
	else if (getenv("HOME"))
		return getenv("HOME");
	else
		getpwuid_r(getuid(), &entry, strings, sizeof(strings), &found);
	return found ? arena_dup(arena, str_c(found->pw_dir)) : NULL;
}

const char *path_expand_home(struct arena *arena, const char *path)
{
	size_t end = strcspn(path, "/");
	const char *home =
		path[0] == '~' ? home_of(arena, (struct str){ path + 1, end - 1 }) : NULL;

	if (!home)
		return arena_dup(arena, str_c(path));

	struct str trimmed = str_trim_right(str_c(home), "/");

	return trimmed.len || path[end]
	               ? arena_printf(arena, "%.*s%s", STR_FMT(trimmed), path + end)
	               : "/";
}

bool path_is_within(const char *path, const char *directory)
{
	size_t length = str_trim_right(str_c(directory), "/").len;

	return strncmp(path, directory, length) == 0 && (!path[length] || path[length] == '/');
}

static struct {
	const char *directory, *callers_home;
	const struct vec *roots;
} the_mirror;

void path_use_mirror(const char *mirror, const struct vec *roots, const char *callers_home)
{
	assert(!the_mirror.directory);
	the_mirror.directory = mirror;
	the_mirror.roots = roots;
	the_mirror.callers_home = callers_home;
}

const char *path_mirror(void)
{
	return the_mirror.directory;
}

const char *path_on_caller(const char *path)
{
	if (!the_mirror.directory || !path_is_within(path, the_mirror.directory))
		return path;
	path += strlen(the_mirror.directory);
	return *path ? path : "/";
}

const char *path_in_callers_home(struct arena *arena, const char *path)
{
	const char *home = path_expand_home(arena, "~");

	if (!the_mirror.directory || !path_is_within(path, home) ||
	    strcmp(home, the_mirror.callers_home) == 0)
		return NULL;
	return path_normalize(
		arena, arena_printf(arena, "%s/%s", the_mirror.callers_home, path + strlen(home)));
}

static const char *mirrored(struct arena *arena, const char *path)
{
	VEC_EACH (const char, root, the_mirror.roots) {
		if (path && path_is_within(path, root))
			return arena_printf(arena, "%s%s", the_mirror.directory, path);
	}
	return NULL;
}

/* A path in this user's home may have been written with a ~, which meant the caller's. */
static const char *into_mirror(struct arena *arena, const char *path, bool had_tilde)
{
	if (!the_mirror.directory || path_is_within(path, the_mirror.directory))
		return path;

	const char *plain = mirrored(arena, path);
	const char *at_home = mirrored(arena, path_in_callers_home(arena, path));

	if (plain)
		return plain;
	return at_home && (had_tilde || file_exists(at_home)) ? at_home : path;
}

const char *path_absolute(struct arena *arena, const char *path)
{
	bool had_tilde = path[0] == '~';

	path = path_expand_home(arena, path);
	if (path[0] != '/') {
		const char *current = arena_own(arena, getcwd(NULL, 0));

		path = path_join(arena, current ? current : ".", path);
	}
	return into_mirror(arena, path_normalize(arena, path), had_tilde);
}

const char *path_from(struct arena *arena, const char *directory, const char *name)
{
	return path_absolute(arena, path_join(arena, directory, path_expand_home(arena, name)));
}

static void list_candidates(struct arena *arena, const struct value *search_path,
                            const char *subdirectory, const char *name, struct vec *candidates)
{
	struct str first, rest;

	str_split(str_c(name), '/', &first, &rest);

	bool try_subdirectory = subdirectory && subdirectory[0] && !str_is(first, subdirectory);

	if (name[0] == '/' || name[0] == '~' || list_len(search_path) == 0) {
		vec_push(candidates, name);
		return;
	}
	LIST_EACH (item, search_path) {
		const char *directory = value_str(item).ptr;

		if (try_subdirectory)
			vec_push(candidates,
			         path_join(arena, path_join(arena, directory, subdirectory), name));
		vec_push(candidates, path_join(arena, directory, name));
	}
}

const char *path_search(struct arena *arena, const struct value *search_path,
                        const char *subdirectory, const char *name, struct error *error)
{
	struct vec *candidates = arena_vec(arena);
	struct buf *tried = arena_buf(arena);

	if (name[0])
		list_candidates(arena, search_path, subdirectory, name, candidates);
	VEC_EACH (const char, candidate, candidates) {
		const char *path = path_absolute(arena, candidate);

		if (file_exists(path))
			return str_has_suffix(str_c(name), "/") ? path_join(arena, path, "") : path;
		buf_printf(tried, "%s%s", tried->len ? ", " : "looked for ", path);
	}
	error_format(error, ERROR_NOT_FOUND, NO_LOC, "Could not find or access '%s'", name);
	error_hint(error, "%s", buf_c(tried));
	return NULL;
}
