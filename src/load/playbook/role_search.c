/*
 * Where a role's name leads: a collection, roles/ beside the playbook, roles_path, a path, or last
 * the roles that are shipped with prov.
 */
#include "load/playbook/parse.h"

#include "base/file.h"
#include "base/installation.h"
#include "base/path.h"

#include <stdlib.h>
#include <string.h>

static bool find_in_collection(struct loader *loader, struct str collection, struct str name,
                               struct role *role)
{
	struct arena *arena = loader->arena;
	const char *folder = project_collection(loader->project, collection, arena);

	if (!folder)
		return false;
	role->path = arena_printf(arena, "%s/roles/%.*s", folder, STR_FMT(name));
	if (!file_is_directory(role->path))
		return false;
	role->name = arena_dup(arena, name);
	role->collection = arena_dup(arena, collection);
	role->full_name = arena_printf(arena, "%s.%s", role->collection, role->name);
	return true;
}

static bool find_in_collections(struct loader *loader, const struct task *node, struct str name,
                                struct role *role)
{
	const char *dot = strrchr(name.ptr, '.');
	const struct role *user = node->role;
	const struct value *listed =
		user && user->collections ? user->collections : task_keyword(node, K_COLLECTIONS);

	if (dot)
		return find_in_collection(loader, str_slice(name, 0, (size_t)(dot - name.ptr)),
		                          str_c(dot + 1), role);
	if (user && user->collection &&
	    find_in_collection(loader, str_c(user->collection), name, role))
		return true;
	LIST_EACH (collection, listed) {
		if (find_in_collection(loader, value_str(collection), name, role))
			return true;
	}
	return find_in_collection(loader, value_str(listed), name, role);
}

static void note_missing(struct loader *loader, const struct value *name, struct loc loc,
                         const struct vec *folders)
{
	struct suggestion suggestion = { .word = value_str(name) };
	struct buf *tried = arena_buf(loader->arena);
	struct error error;

	VEC_EACH (const char, folder, folders) {
		struct vec names = { 0 };

		buf_printf(tried, "%s%s", tried->len ? ", " : "", folder);
		file_list(folder, &names, &error);
		VEC_EACH (const char, other, &names)
			suggest_offer(&suggestion, str_c(other));
		vec_free_all(&names, free);
	}
	error_format(&error, ERROR_NOT_FOUND, loc, "the role '%s' was not found in %s",
	             value_c(name), buf_c(tried));
	suggest_hint(&suggestion, &error);
	note_error(loader, &error);
}

static bool find_in_folder(struct arena *arena, const char *folder, const struct value *name,
                           struct role *role)
{
	role->name = role->full_name = arena_dup(arena, value_str(name));
	role->path = path_absolute(arena, path_join(arena, folder, role->name));
	return file_is_directory(role->path);
}

bool role_locate(struct loader *loader, const struct task *node, const struct value *name,
                 struct role *role)
{
	struct arena *arena = loader->arena;
	struct vec *folders = arena_vec(arena);

	if (find_in_collections(loader, node, value_str(name), role))
		return true;
	vec_push(folders, path_join(arena, node->play->folder, "roles"));
	LIST_EACH (folder, loader->project->config->roles_path)
		vec_push(folders, value_c(folder));
	if (node->role)
		vec_push(folders, path_dirname(arena, node->role->path));
	vec_push(folders, node->play->folder);
	VEC_EACH (const char, folder, folders) {
		if (find_in_folder(arena, folder, name, role))
			return true;
	}
	role->path = path_absolute(arena, role->name);
	role->name = role->full_name = path_basename(role->path);
	if (file_is_directory(role->path))
		return true;
	if (installation_roles()) {
		if (find_in_folder(arena, installation_roles(), name, role))
			return true;
		vec_push(folders, installation_roles());
	}
	note_missing(loader, name, name->loc.file ? name->loc : node->loc, folders);
	return false;
}
