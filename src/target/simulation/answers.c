/* Lays the planned changes over a host's answers. */
#include "base/path.h"
#include "target/simulation/host.h"

#include <string.h>

#define MAX_LINK_DEPTH 8
/* Where packages put their files, by the Filesystem Hierarchy Standard. */
#define PACKAGE_DIRECTORIES "bin,boot,etc,lib,lib64,opt,run,sbin,usr,var"
/* Many packages make these, and none is named like them. */
#define SHARED_BY_PACKAGES "aliases,mailname,www"

static bool package_is_likely_to_make(const struct simulation *simulation, struct str missing)
{
	struct str name;

	while (str_next_field(&missing, '/', &name))
		if (str_in_words(name, SHARED_BY_PACKAGES) ||
		    simulation_package_resembles(simulation, name))
			return true;
	return false;
}

/* `missing` is the end of the path that the host lacks. */
static void doubt_absence(struct simulation *simulation, const struct place *place,
                          const char *path, struct str missing)
{
	struct str top, rest;

	str_split(str_trim_left(str_c(path), "/"), '/', &top, &rest);
	if (place->node && place->node->state == NODE_REMOVED && !place->is_below_unknown &&
	    !place->node->is_unknown)
		return;
	if (place->node && place->node->is_unknown)
		simulation_doubt(simulation, DOUBT_ALWAYS, "an earlier task may make %s", path);
	if (place->is_below_unknown)
		simulation_doubt(simulation, DOUBT_UNLESS_WRITTEN, "an earlier task may make %s",
		                 path);
	if (simulation_installs_packages(simulation) && str_in_words(top, PACKAGE_DIRECTORIES) &&
	    !path_is_within(path, "/usr/local"))
		simulation_doubt(simulation,
		                 package_is_likely_to_make(simulation, missing)
		                         ? DOUBT_UNLESS_WRITTEN
		                         : DOUBT_IF_UNCHANGED,
		                 "a package that is still to be installed may bring %s", path);
	if (simulation->host->has_unknown_changes && simulation->is_registered)
		simulation_doubt(simulation, DOUBT_IF_UNCHANGED, "an earlier task may make %s",
		                 path);
}

static void forget_answer(struct arena *arena, struct host_file *file)
{
	file->exists = file->is_link = file->resolves = file->is_directory = file->is_regular =
		false;
	file->readable = file->writable = file->executable = false;
	file->own = file->stat = (struct file_stat){ 0 };
	file->real_path = file->path;
	file->link_target = file->checksum = file->mime = file->tree_problem = NULL;
	file->content = (struct str){ 0 };
	file->tree = arena_vec(arena);
}

/* The length of a path without its last components. */
static size_t length_without(struct arena *arena, const char *path, size_t components)
{
	char *part = arena_dup(arena, str_trim_right(str_c(path), "/"));

	while (components-- > 0)
		part[path_directory_part(part).len] = '\0';
	return strlen(part);
}

static size_t missing_components(const struct host_file *file)
{
	struct str rest = str_from(str_c(file->path), file->ancestor.length), name;
	size_t count = 0;

	while (str_next_field(&rest, '/', &name))
		count += name.len > 0;
	return count;
}

static void make_missing(struct arena *arena, const struct place *place, struct host_file *file)
{
	const struct node *ancestor = place->ancestor;

	forget_answer(arena, file);
	file->ancestor = (struct ancestor){ length_without(arena, file->path, place->missing),
		                            .is_directory = !ancestor || S_ISDIR(ancestor->mode),
		                            .searchable = true };
}

static void read_planned(struct simulation *simulation, const struct node *node,
                         struct host_file *file)
{
	if (file->want & INSPECT_CHECKSUM)
		file->checksum = node_checksum(simulation, node, file);
	if (!(file->want & INSPECT_CONTENT) ||
	    (node->size > file->content_limit && !(file->want & INSPECT_NO_STAT)))
		return;
	if (node->content)
		file->content = (struct str){ arena_dup(simulation->arena, node->content->string),
			                      node->content->string.len };
	else
		simulation_doubt(simulation, DOUBT_ALWAYS, "an earlier task writes %s", file->path);
}

static void make_present(struct simulation *simulation, const struct node *node,
                         struct host_file *file)
{
	forget_answer(simulation->arena, file);
	node_describe(simulation, node, &file->own);
	file->stat = file->own;
	file->exists = file->resolves = file->readable = file->writable = true;
	file->executable = node->mode & (S_IXUSR | S_IXGRP | S_IXOTH);
	file->is_directory = S_ISDIR(node->mode);
	file->is_regular = S_ISREG(node->mode);
	file->is_link = node->link_target != NULL;
	if (file->is_link)
		file->link_target = arena_dup(simulation->arena, node->link_target->string);
	if (file->is_regular)
		read_planned(simulation, node, file);
}

/* Asks the same about another path. Too many links in a row lead nowhere. */
static bool ask_elsewhere(struct target *target, const struct host_file *file, const char *path,
                          unsigned want, struct host_file *other, struct error *error)
{
	struct simulation *simulation = target->simulation;
	struct question question = question_inspect(other);
	bool ok;

	*other = *file;
	other->path = path;
	other->want = want;
	other->inside = NULL;
	other->went_inside = false;
	forget_answer(target->arena, other);
	if (simulation->link_depth == MAX_LINK_DEPTH)
		return true;
	simulation->link_depth++;
	ok = target_ask(target, &question, 1, error);
	simulation->link_depth--;
	return ok;
}

static bool redirect(struct target *target, struct host_file *file, const char *path,
                     struct error *error)
{
	struct host_file other;

	if (!ask_elsewhere(target, file, path, file->want, &other, error))
		return false;
	if (!other.exists)
		other.ancestor.length =
			length_without(target->arena, file->path, missing_components(&other));
	other.real_path = other.real_path == other.path ? file->path : other.real_path;
	other.path = file->path;
	other.inside = file->inside;
	other.went_inside = file->went_inside;
	*file = other;
	return true;
}

static bool follow_link(struct target *target, struct host_file *file, const char *path,
                        struct error *error)
{
	bool follows = file->want & INSPECT_FOLLOW;
	struct host_file other;

	if (!ask_elsewhere(target, file, path, file->want | INSPECT_FOLLOW, &other, error))
		return false;
	file->resolves = other.resolves;
	file->is_directory = other.is_directory;
	file->is_regular = other.is_regular;
	file->readable = other.readable;
	file->writable = other.writable;
	file->executable = other.executable;
	file->checksum = file->want & INSPECT_UNLESS_LINK ? NULL : other.checksum;
	file->content = other.content;
	if (follows) {
		file->stat = other.stat;
		file->real_path = other.real_path;
		file->tree = other.tree;
	}
	return true;
}

/* A link of the host's own was followed there, unless a planned change touches its target. */
static bool amend_link(struct target *target, const struct place *place, const char *path,
                       struct host_file *file, struct error *error)
{
	struct arena *arena = target->arena;
	const char *beyond = path_normalize(
		arena, path_join(arena, path_dirname(arena, path), file->link_target));
	struct place other = place_find(target->simulation, beyond);

	return !((place->node && place->node->link_target) || place_is_planned(&other) ||
	         (other.node && other.node->children.len)) ||
	       follow_link(target, file, beyond, error);
}

static bool amend_path(struct target *target, struct host_file *file, struct error *error)
{
	struct simulation *simulation = target->simulation;
	const char *path = planned_path(target, file->path);
	struct place place = place_find(simulation, path);
	const struct node *node = place.node;
	struct str missing =
		file->exists ? STR("") : str_from(str_c(file->path), file->ancestor.length);

	if (place.redirected)
		return redirect(target, file, place.redirected, error);
	if (node && node->state == NODE_MADE)
		make_present(simulation, node, file);
	else if (place.is_hidden)
		make_missing(target->arena, &place, file);
	if (!file->exists) {
		doubt_absence(simulation, &place, path, missing);
		return true;
	}
	if (node && node->state == NODE_AS_IS) {
		node_describe(simulation, node, &file->own);
		file->stat = file->is_link && file->want & INSPECT_FOLLOW ? file->stat : file->own;
	}
	if (node && node->is_unknown && !(file->is_directory && !file->is_link))
		simulation_doubt(simulation, DOUBT_ALWAYS, "an earlier task may change %s", path);
	if (file->link_target)
		return amend_link(target, &place, path, file, error);
	if (node && file->is_directory && file->want & (INSPECT_TREE | INSPECT_FILES_IN))
		tree_amend(simulation, node, file);
	return true;
}

static bool is_inside_planned(struct target *target, const struct host_file *file)
{
	const char *directory = path_dirname(target->arena, planned_path(target, file->path));
	struct place place = place_find(target->simulation, directory);

	return file->went_inside && (place.redirected || place.is_hidden ||
	                             (place.node && place.node->state == NODE_MADE));
}

static bool amend_file(struct target *target, struct host_file *file, struct error *error)
{
	/* The directory that the host went into may be none by then. */
	if (is_inside_planned(target, file)) {
		file->path = path_dirname(target->arena, file->path);
		file->went_inside = false;
		if (!redirect(target, file, file->path, error))
			return false;
	} else if (!amend_path(target, file, error)) {
		return false;
	}
	if (file->went_inside || !str_c(file->inside).len || !file->is_directory)
		return true;
	/* Only a planned directory gets here. */
	file->path = path_join(target->arena, file->path, file->inside);
	if (!redirect(target, file, file->path, error))
		return false;
	file->went_inside = true;
	return true;
}

static bool passes(enum path_test test, const struct host_file *file)
{
	switch (test) {
	case PATH_IS_REGULAR:
		return file->is_regular;
	case PATH_IS_DIRECTORY:
		return file->is_directory;
	case PATH_IS_READABLE:
		return file->readable;
	case PATH_HAS_CONTENT:
		return file->stat.size > 0;
	case PATH_IS_LINK:
		return file->is_link;
	default:
		return file->resolves;
	}
}

/* A test or a reading of a planned path is answered by inspecting it. */
static bool amend_by_inspecting(struct target *target, struct question *question,
                                struct error *error)
{
	struct place place = place_find(target->simulation, planned_path(target, question->name));
	bool reads = question->kind == QUESTION_READ;
	struct host_file file = { question->name, INSPECT_FOLLOW | (reads ? INSPECT_CONTENT : 0),
		                  .content_limit = SIMULATION_MAX_CONTENT };

	if (!place_is_planned(&place))
		return true;
	if (!file_inspect(target, FILES(&file), error))
		return false;
	question->reply = (struct reply){
		.status = reads ? !file.content.ptr : !passes(question->test, &file),
		.out = file.content.ptr ? file.content : STR(""),
		.err = STR(""),
	};
	return true;
}

void simulation_use_tool(struct simulation *simulation, const struct value *words)
{
	simulation->has_asked = simulation->used_tool = true;
	LIST_EACH (word, simulation->host->has_changes ? words : NULL)
		simulation_check_text(simulation, value_str(word));
}

static bool amend(struct target *target, struct question *question, struct error *error)
{
	accounts_amend(target->simulation, question);
	switch (question->kind) {
	case QUESTION_INSPECT:
		return amend_file(target, question->file, error);
	case QUESTION_TEST:
	case QUESTION_READ:
		return amend_by_inspecting(target, question, error);
	case QUESTION_TOOL:
		simulation_use_tool(target->simulation, question->argv);
		return true;
	case QUESTION_SCRIPT:
		simulation_use_tool(target->simulation, question->script.arguments);
		return true;
	default:
		return true;
	}
}

bool simulation_amend(struct target *target, struct question *questions, size_t count,
                      struct error *error)
{
	target->simulation->has_asked = true;
	for (size_t i = 0; i < count && target->simulation->host->has_changes; i++)
		if (!amend(target, &questions[i], error))
			return false;
	return true;
}
