#include "galaxy/galaxy.h"

#include "base/clock.h"
#include "base/convert.h"
#include "base/file.h"
#include "base/path.h"
#include "base/warning.h"
#include "galaxy/place.h"

#include <unistd.h>

#define MAX_ROLES 10000

static const char *shown(struct arena *arena, const char *name, const char *version)
{
	return version && *version ? arena_printf(arena, "%s (%s)", name, version) : name;
}

static void keep_installed(struct installer *installer, const struct requirement *role,
                           const char *version)
{
	const char *name = shown(installer->arena, role->name, version);

	if (role->version && !str_is(str_c(version), role->version))
		warn_at(role->loc, "%s is already installed - use %s to change version to %s", name,
		        role->is_dependency ? "--force-with-deps" : "--force", role->version);
	else
		installer_say(installer, "- %s is already installed, skipping.", name);
}

static bool install(struct installer *installer, struct requirement *role, const char *folder)
{
	const struct galaxy_install *options = installer->options;
	struct arena *arena = installer->arena;
	const char *version = installed_version(arena, folder);
	bool force = options->force_with_deps || (options->force && !role->is_dependency);
	bool is_role = version || role_meta_file(arena, folder, "main");

	if (is_role && !force) {
		keep_installed(installer, role, version);
		return true;
	}
	if (!is_role && file_exists(folder) && rmdir(folder) != 0) {
		error_format(installer->error, ERROR_GENERAL, NO_LOC,
		             "%s is in the way, and does not appear to be a role", folder);
		return error_hint(installer->error, "remove it if the role is to take its place");
	}
	if (!place_role(installer, role, folder))
		return false;
	installer_say(installer, "- %s was installed successfully",
	              shown(arena, role->name, role->version));
	return true;
}

/* A role that was there already may still lack a dependency, as after an interrupted run. */
static bool install_one(struct installer *installer, struct requirement *role, struct vec *queue)
{
	struct arena *arena = installer->arena;
	const char *folder =
		path_join(arena, path_absolute(arena, installer->options->roles_path), role->name);

	if (!install(installer, role, folder)) {
		error_prefix(installer->error, "%s was NOT installed", role->name);
		return error_place(installer->error, role->loc);
	}
	return installer->options->no_deps ||
	       requirements_of_role(arena, folder, queue, installer->error);
}

static bool goes_on(struct installer *installer)
{
	if (cancel_requested() || !installer->options->ignore_errors)
		return false;
	warn_error(installer->error);
	return true;
}

/* The first that asks for a name decides its version. */
static bool install_all(struct installer *installer, struct vec *queue)
{
	struct table *seen = arena_table(installer->arena);
	bool ok = true;

	VEC_EACH (struct requirement, role, queue) {
		const struct requirement *first = table_get(seen, str_c(role->name));

		if (!ok || cancel_requested())
			break;
		if (seen->len == MAX_ROLES) {
			ok = error_set(installer->error, "there are more than %d roles", MAX_ROLES);
		} else if (!first) {
			table_put(seen, str_c(role->name), role);
			ok = install_one(installer, role, queue) || goes_on(installer);
		} else if (role->version && !str_is(str_c(first->version), role->version)) {
			warn_at(role->loc,
			        "version %s of %s is asked for too, and is not installed",
			        role->version, role->name);
		}
	}
	if (cancel_requested())
		return error_cancelled(installer->error);
	return ok;
}

static void name_collections(struct installer *installer, const struct value *collections)
{
	struct buf *names = arena_buf(installer->arena);
	struct error warning;

	LIST_EACH (entry, collections)
		buf_printf(names, "%s%s", names->len ? ", " : "",
		           value_text(installer->arena,
		                      map_get(entry, "name") ? map_get(entry, "name") : entry));
	if (names->len == 0)
		return;
	error_format(&warning, ERROR_UNSUPPORTED, list_at(collections, 0)->loc,
	             "installing collections is not supported, so these are left out: %s",
	             buf_c(names));
	error_hint(&warning, "prov's modules are built in, whatever their collection; for a "
	                     "collection's roles, use `ansible-galaxy collection install`");
	warn_error(&warning);
}

static bool read_and_install(struct installer *installer)
{
	const struct galaxy_install *options = installer->options;
	struct arena *arena = installer->arena;
	struct value *collections = value_in(arena, value_list());
	struct vec *queue = arena_vec(arena);

	if (options->role_file && !requirements_read_file(arena, options->role_file, queue,
	                                                  collections, installer->error))
		return false;
	LIST_EACH (name, options->names)
		if (!requirement_read(arena, name, queue, installer->error))
			return false;
	name_collections(installer, collections);
	if (queue->len == 0)
		installer_say(installer, "- no roles are asked for");
	return install_all(installer, queue);
}

bool galaxy_install(const struct galaxy_install *options, struct error *error)
{
	struct arena arena = { 0 };
	bool ok = read_and_install(&(struct installer){ options, &arena, error });

	arena_free(&arena);
	return ok;
}
