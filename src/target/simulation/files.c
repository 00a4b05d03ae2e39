/* Notes the changes to files that a plan does not send. */
#include "base/path.h"
#include "target/simulation/host.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

/* Far above a file system's own, so that no planned file seems a hard link to one. */
#define FIRST_INODE (UINT64_C(1) << 62)

static struct node *note(struct target *target, const char *path)
{
	struct simulation *simulation = target->simulation;

	path = planned_path(target, path);
	simulation->is_followed = true;
	vec_push(simulation->noted_paths, path);
	return node_at(simulation, path);
}

static struct value *text_or_null(const char *text)
{
	return text ? value_cstring(text) : NULL;
}

/* A new reference. A tree that goes to many hosts is kept once. */
static struct value *shared_content(const struct planned_file *file)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	static struct table by_origin;

	pthread_mutex_lock(&mutex);

	struct value *content = table_get(&by_origin, str_c(file->origin));

	if (!content)
		table_put(&by_origin, str_c(file->origin), content = value_string(file->content));
	pthread_mutex_unlock(&mutex);
	return str_eq(content->string, file->content) ? value_retain(content)
	                                              : value_string(file->content);
}

void simulation_add_file(struct target *target, const char *path, const struct planned_file *file)
{
	if (target->simulation->is_check_only)
		return;

	struct node *node = note(target, path);
	const struct identity *identity = target_identity(target, &(struct error){ 0 });

	node_clear(node);
	node->state = NODE_MADE;
	node->mode = file->traits.mode;
	node->uid = file->traits.uid == NO_ID && identity ? identity->uid : file->traits.uid;
	node->gid = file->traits.gid == NO_ID && identity ? identity->gid : file->traits.gid;
	node->size = file->size;
	node->inode = FIRST_INODE + target->simulation->host->serial++;
	node->checksum = text_or_null(file->checksum);
	node->link_target = text_or_null(file->link_target);
	if (file->content.ptr && file->content.len <= SIMULATION_MAX_CONTENT)
		node->content = file->origin ? shared_content(file) : value_string(file->content);
}

void simulation_add_home(struct target *target, const char *path, const struct planned_file *file)
{
	simulation_add_file(target, path, file);
	if (!target->simulation->is_check_only)
		note(target, path)->is_home = true;
}

static void make(struct change *change, const char *path, const struct operation *operation,
                 mode_t type)
{
	struct planned_file file = { change_new_traits(change, &(struct host_file){ 0 }, type) };

	if (operation->has_mode)
		file.traits.mode = type | (operation->mode & PERMISSION_BITS);
	if (type == S_IFREG)
		file.content = STR("");
	if (type == S_IFLNK) {
		file.traits.mode = S_IFLNK | 0777;
		file.link_target = operation->other;
	}
	simulation_add_file(change->target, path, &file);
}

static void remove_path(struct target *target, const char *path)
{
	struct node *node = note(target, path);

	node_clear(node);
	node->state = NODE_REMOVED;
}

static void set_owner(struct node *node, const struct operation *operation)
{
	node->uid = operation->uid == NO_ID ? node->uid : operation->uid;
	node->gid = operation->gid == NO_ID ? node->gid : operation->gid;
}

/* Merged operations share one type among all their paths. */
static void set_mode(struct node *node, mode_t mode)
{
	node->mode = (node->state == NODE_MADE ? node->mode & S_IFMT : mode & S_IFMT) |
	             (mode & PERMISSION_BITS);
}

static void add_operation(struct change *change, const struct operation *operation,
                          const char *path)
{
	struct target *target = change->target;

	switch (operation->kind) {
	case OP_MAKE_DIRECTORY:
		make(change, path, operation, S_IFDIR);
		break;
	case OP_CREATE_FILE:
		make(change, path, operation, S_IFREG);
		break;
	case OP_SYMLINK:
		make(change, path, operation, S_IFLNK);
		break;
	case OP_REMOVE_FILE:
	case OP_REMOVE_DIRECTORY:
	case OP_REMOVE_TREE:
		remove_path(target, path);
		break;
	case OP_SET_OWNER:
		set_owner(note(target, path), operation);
		break;
	case OP_SET_MODE:
		set_mode(note(target, path), operation->mode);
		break;
	case OP_LOCK:
	case OP_SET_TIME:
	case OP_SET_CONTEXT:
	case OP_RESTORE_CONTEXT:
	case OP_ADD_FLAGS:
	case OP_REMOVE_FLAGS:
		target->simulation->is_followed = true;
		break;
	default:
		note(target, path)->is_unknown = true;
	}
}

/* Modules leave it to the host to refuse a path whose directory is not one. */
static bool check_parent(struct target *target, const struct operation *operation, const char *path,
                         struct error *error)
{
	struct simulation *simulation = target->simulation, before = *simulation;
	struct host_file parent = { path_dirname(target->arena, planned_path(target, path)),
		                    INSPECT_FOLLOW };
	const struct node *node = place_find(simulation, parent.path).node;
	int problem;

	if (!(operation->kind == OP_MAKE_DIRECTORY || operation->kind == OP_CREATE_FILE ||
	      operation->kind == OP_SYMLINK) ||
	    (node && node->state == NODE_MADE && S_ISDIR(node->mode)) ||
	    simulation_is_incomplete(simulation))
		return true;
	if (!file_inspect(target, FILES(&parent), error))
		return false;
	*simulation = before;
	problem = parent.resolves ? ENOTDIR : file_absence(&parent);
	return parent.is_directory ||
	       (problem == ENOENT && operation->with_parents && !parent.exists) ||
	       error_set(error, "cannot create '%s': %s", path, strerror(problem));
}

bool simulation_add_change(struct change *change, struct error *error)
{
	change_end_group(change);
	if (change->target->simulation->is_check_only)
		change->operations->len = 0;
	VEC_EACH (const struct operation, operation, change->operations) {
		VEC_EACH (const char, path, operation->paths) {
			if (!check_parent(change->target, operation, path, error))
				return false;
			add_operation(change, operation, path);
		}
	}
	change->operations->len = 0;
	return true;
}

void simulation_add_unknown_path(struct simulation *simulation, const char *path)
{
	if (!simulation->is_check_only)
		node_at(simulation, path_normalize(simulation->arena, path))->is_unknown = true;
}

static bool is_path_character(char c)
{
	return !isspace((unsigned char)c) && !char_in(c, "'\"`;|&<>()=,:");
}

/* The first absolute path in the text that a planned change touches, or NULL. */
static const char *find_planned_path(struct simulation *simulation, struct str text)
{
	for (size_t start = 0, end; start < text.len; start = end + 1) {
		for (end = start; end < text.len && is_path_character(text.ptr[end]);)
			end++;
		if (end == start || text.ptr[start] != '/')
			continue;

		struct arena *arena = simulation->arena;
		const char *path =
			path_normalize(arena, arena_dup(arena, str_slice(text, start, end)));
		struct place place = place_find(simulation, path);

		/* Of /etc or /var, something is planned in nearly every run. */
		if (place_is_planned(&place) ||
		    (place.node && place.node->children.len && strchr(path + 1, '/')))
			return path;
	}
	return NULL;
}

void simulation_check_text(struct simulation *simulation, struct str text)
{
	const char *path = find_planned_path(simulation, text);

	if (path)
		simulation_doubt(simulation, DOUBT_ALWAYS,
		                 "an earlier task changes %s, or its directory", path);
}

static bool has_planned_path(struct simulation *simulation, struct str text)
{
	return find_planned_path(simulation, text) != NULL;
}

bool simulation_is_local_path_in(struct str text)
{
	return planned_hosts_any_local(has_planned_path, text);
}

static bool is_incomplete(struct simulation *simulation, struct str text)
{
	(void)text;
	return simulation_is_incomplete(simulation);
}

bool simulation_is_local_incomplete(void)
{
	return planned_hosts_any_local(is_incomplete, STR(""));
}
