#include "load/inventory/vars_folder.h"

#include "base/file.h"
#include "base/path.h"
#include "base/table.h"
#include "load/vars_files.h"

#include <stdlib.h>
#include <string.h>

struct vars_folder {
	struct arena *arena;
	const char *path, *kind;
	bool is_listed;
	struct table names;  /* those that may have files: a set */
	struct table layers; /* a name's vec, once it has been read */
};

static void free_tables(void *item)
{
	struct vars_folder *folder = item;

	table_free(&folder->names, NULL);
	table_free(&folder->layers, NULL);
}

struct vars_folder *vars_folder_open(struct arena *arena, const char *parent, const char *kind)
{
	struct vars_folder *folder = ARENA_NEW(arena, struct vars_folder);

	*folder = (struct vars_folder){ arena, path_join(arena, parent, kind), kind };
	arena_defer(arena, free_tables, folder);
	return folder;
}

static bool list_names(struct vars_folder *folder, struct error *error)
{
	struct vec files = { 0 };

	folder->is_listed =
		!file_is_directory(folder->path) || file_list(folder->path, &files, error);
	VEC_EACH (const char, file, &files) {
		table_put(&folder->names, str_c(file), folder);
		table_put(&folder->names, vars_files_stem(str_c(file)), folder);
	}
	vec_free_all(&files, free);
	return folder->is_listed;
}

static const struct vec *read_layers(struct vars_folder *folder, const char *name,
                                     struct error *error)
{
	struct value *maps = value_in(folder->arena, value_list());
	struct vec *layers = arena_vec(folder->arena);

	if (!vars_files_load(folder->path, name, maps, error))
		return NULL;
	LIST_EACH (vars, maps) {
		struct layer *layer = ARENA_NEW(folder->arena, struct layer);

		*layer = (struct layer){ path_join(folder->arena, folder->kind, name), vars };
		vec_push(layers, layer);
	}
	table_put(&folder->layers, str_c(name), layers);
	return layers;
}

bool vars_folder_add_layers(struct vars_folder *folder, const char *name, struct vec *layers,
                            struct error *error)
{
	struct str first_part = { name, strcspn(name, "/") };
	const struct vec *own;

	if (!folder->is_listed && !list_names(folder, error))
		return false;
	/* A name can come from a host's facts, by group_by: it must not lead out of the folder. */
	if (!table_get(&folder->names, first_part) || strstr(name, "/.."))
		return true;
	own = table_get(&folder->layers, str_c(name));
	if (!own)
		own = read_layers(folder, name, error);
	if (own)
		vec_extend(layers, own);
	return own != NULL;
}
