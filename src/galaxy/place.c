#include "galaxy/place.h"

#include "base/convert.h"
#include "base/document.h"
#include "base/file.h"
#include "base/path.h"
#include "base/yaml.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define INSTALL_INFO "meta/.galaxy_install_info"

const char *installed_version(struct arena *arena, const char *folder)
{
	struct error ignored;
	const struct value *info =
		value_in(arena, document_load(path_join(arena, folder, INSTALL_INFO), &ignored));
	const struct value *version = map_get(info, "version");

	if (!info)
		return NULL;
	return value_is_nothing(version) ? "" : value_text(arena, version);
}

static bool write_install_info(struct installer *installer, const struct requirement *role,
                               const char *folder)
{
	struct value *info = value_in(installer->arena, value_map());
	const char *path = path_join(installer->arena, folder, INSTALL_INFO);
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

static bool is_real_folder(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Appends the paths of what a folder holds. */
static bool add_content(struct installer *installer, const char *folder, struct vec *paths)
{
	struct vec names = { 0 };
	bool ok = file_list(folder, &names, installer->error);

	VEC_EACH (const char, name, &names)
		vec_push(paths, path_join(installer->arena, folder, name));
	vec_free_all(&names, free);
	return ok;
}

/* The folder nearest the top that has a meta/main.yml. */
static const char *find_role(struct installer *installer, const char *top)
{
	struct arena *arena = installer->arena;
	struct vec *paths = arena_vec(arena);

	vec_push(paths, top);
	VEC_EACH (const char, path, paths) {
		if (!is_real_folder(path))
			continue;
		if (is_real_folder(path_join(arena, path, "meta")) &&
		    role_meta_file(arena, path, "main"))
			return path;
		if (!add_content(installer, path, paths))
			return NULL;
	}
	error_format(installer->error, ERROR_GENERAL, NO_LOC,
	             "this role does not appear to have a meta/main.yml file");
	return NULL;
}

/*
 * By its text alone, since the role will be moved and renamed. A `..` after a name is refused, as
 * that name may be a link too. `link` is its path within the role.
 */
static bool link_stays_in(struct str link, struct str target)
{
	struct str part;
	int may_climb = -1;

	if (target.len == 0 || target.ptr[0] == '/')
		return false;
	while (str_next_field(&link, '/', &part))
		may_climb++;
	while (str_next_field(&target, '/', &part)) {
		if (str_is(part, "..") && may_climb-- == 0)
			return false;
		if (part.len > 0 && !str_in_words(part, ".,.."))
			may_climb = 0;
	}
	return true;
}

/* Through such a link, a role could send any file of the controller to a host. */
static bool check_links(struct installer *installer, const char *folder)
{
	struct vec *paths = arena_vec(installer->arena);
	char target[PATH_MAX];

	vec_push(paths, folder);
	VEC_EACH (const char, path, paths) {
		ssize_t length = readlink(path, target, sizeof(target));

		if (is_real_folder(path) && !add_content(installer, path, paths))
			return false;
		if (length < 0)
			continue;

		const char *link = path + strlen(folder) + 1;

		if (!link_stays_in(str_c(link), (struct str){ target, (size_t)length }))
			return error_set(installer->error, "the link %s leads out of the role",
			                 link);
	}
	return true;
}

/* Not every file system can exchange. There the old role is moved aside first. */
static bool put_in_place(const char *new, const char *folder, const char *aside)
{
	int problem;

	if (renameat2(AT_FDCWD, new, AT_FDCWD, folder, RENAME_EXCHANGE) == 0)
		return true;
	if (rename(folder, aside) != 0 && errno != ENOENT)
		return false;
	if (rename(new, folder) == 0)
		return true;
	problem = errno;
	rename(aside, folder);
	errno = problem;
	return false;
}

static bool build_and_exchange(struct installer *installer, struct requirement *role,
                               const char *work, const char *folder)
{
	struct arena *arena = installer->arena;
	const char *top = path_join(arena, work, "new"), *new;

	if (!fetch_role(installer, role, top, path_join(arena, work, "archive")) ||
	    !(new = find_role(installer, top)) || !check_links(installer, new) ||
	    !write_install_info(installer, role, new))
		return false;
	installer_say(installer, "- extracting %s to %s", role->name, folder);
	return put_in_place(new, folder, path_join(arena, work, "old")) ||
	       error_set(installer->error, "cannot write %s: %s", folder, strerror(errno));
}

bool place_role(struct installer *installer, struct requirement *role, const char *folder)
{
	struct arena *arena = installer->arena;
	const char *parent = path_dirname(arena, folder);
	char *work;
	bool ok;

	if (!file_make_directories(parent, 0777, installer->error))
		return false;
	work = arena_printf(arena, "%s/.prov-XXXXXX", parent);
	if (!mkdtemp(work))
		return error_set(installer->error, "cannot write in %s: %s", parent,
		                 strerror(errno));
	ok = build_and_exchange(installer, role, work, folder);
	file_remove_tree(work);
	return ok;
}
