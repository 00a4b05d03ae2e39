#include "galaxy/place.h"

#include "base/convert.h"
#include "base/document.h"
#include "base/file.h"
#include "base/path.h"
#include "base/yaml.h"
#include "galaxy/directory.h"
#include "galaxy/galaxy.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define INSTALL_INFO "meta/.galaxy_install_info"

const char *installed_version(struct arena *arena, const char *directory)
{
	struct error ignored;
	const struct value *info =
		value_in(arena, document_load(path_join(arena, directory, INSTALL_INFO), &ignored));
	const struct value *version = map_get(info, "version");

	if (!info)
		return NULL;
	return value_is_nothing(version) ? "" : value_text(arena, version);
}

static bool list_roles(struct arena *arena, const char *directory, struct value *found,
                       struct error *error)
{
	struct vec names = { 0 };
	bool ok = file_list(directory, &names, error);

	VEC_EACH (const char, name, &names) {
		const char *role = path_join(arena, directory, name);

		if (file_is_regular(path_join(arena, role, "meta/main.yml")) ||
		    file_is_regular(path_join(arena, role, "meta/main.yaml")))
			map_set(found, name, value_string(str_c(installed_version(arena, role))));
	}
	vec_free_all(&names, free);
	return ok;
}

struct value *galaxy_list_roles(const struct value *directories, struct error *error)
{
	struct arena arena = { 0 };
	struct value *all = value_in(&arena, value_map());
	bool ok = true;

	LIST_EACH (name, directories) {
		const char *directory = path_absolute(&arena, value_c(name));
		struct value *found = value_in(&arena, value_map());

		if (ok && file_is_directory(directory) &&
		    (ok = list_roles(&arena, directory, found, error)))
			map_set(all, directory, value_retain(found));
	}
	all = ok ? value_retain(all) : NULL;
	arena_free(&arena);
	return all;
}

static bool write_install_info(struct installer *installer, const struct requirement *role,
                               const char *directory)
{
	struct value *info = value_in(installer->arena, value_map());
	const char *path = path_join(installer->arena, directory, INSTALL_INFO);
	struct buf *text = arena_buf(installer->arena);
	time_t now = time(NULL);
	struct tm parts;
	char date[64];

	strftime(date, sizeof(date), "%a %b %e %H:%M:%S %Y", gmtime_r(&now, &parts));
	map_set(info, "install_date", value_cstring(date));
	map_set(info, "version", value_string(str_c(role->version)));
	yaml_write(text, info);
	unlink(path); /* the archive may have brought a link by this name */
	return file_replace(path, buf_str(text), 0644, installer->error);
}

/* The directory nearest the top that has a meta/main.yml. */
static const char *find_role(struct installer *installer, const char *top)
{
	struct arena *arena = installer->arena;
	struct vec *paths = arena_vec(arena);

	vec_push(paths, top);
	VEC_EACH (const char, path, paths) {
		if (!directory_is_real(path))
			continue;
		if (directory_is_real(path_join(arena, path, "meta")) &&
		    role_meta_file(arena, path, "main"))
			return path;
		if (!directory_add_content(installer, path, paths))
			return NULL;
	}
	error_format(installer->error, ERROR_GENERAL, NO_LOC,
	             "this role does not appear to have a meta/main.yml file");
	return NULL;
}

static bool build_and_exchange(struct installer *installer, struct requirement *role,
                               const char *work, const char *directory)
{
	struct arena *arena = installer->arena;
	const char *top = path_join(arena, work, "new"), *new;

	if (!fetch_role(installer, role, top, path_join(arena, work, "archive")) ||
	    !(new = find_role(installer, top)) || !directory_check_links(installer, new, "role") ||
	    !write_install_info(installer, role, new))
		return false;
	installer_say(installer, "- extracting %s to %s", role->name, directory);
	return directory_exchange(installer, new, directory, work);
}

bool place_role(struct installer *installer, struct requirement *role, const char *directory)
{
	const char *work =
		directory_make_private(installer, path_dirname(installer->arena, directory));
	bool ok = work && build_and_exchange(installer, role, work, directory);

	if (work)
		file_remove_tree(work);
	return ok;
}
