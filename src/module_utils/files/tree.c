/* Compares a tree with what the host has, and decides how each item gets there. */
#include "module_utils/files/tree.h"

#include "base/path.h"
#include "module_utils/files/describe.h"
#include "module_utils/files/tree_send.h"
#include "target/simulation.h"

#include <string.h>

struct plan {
	struct call *call;
	struct tree *tree;
	struct host_file root;
	mode_t root_mode; /* for a root that is made; or 0 */
	struct change *change;
	struct table found;          /* struct tree_entry, by name */
	struct table directories;    /* struct directory, by name; "" is the root */
	struct vec *old_directories; /* struct directory that are there already */
	struct vec *writes;          /* for the stream */
	struct vec *singles;         /* struct tree_item that the stream cannot serve */
};

struct directory {
	bool is_new;
	bool is_separate; /* what goes into it cannot come by the stream */
	bool is_in_stream, holds_files;
	struct tree_write write;
	struct directory *parent;
};

static const char *path_of(const struct plan *plan, const struct tree_item *item)
{
	return path_join(plan->call->arena, plan->tree->path, item->name);
}

static struct attributes attributes_of(const struct plan *plan, const struct tree_item *item)
{
	const struct tree *tree = plan->tree;
	struct attributes attributes =
		S_ISDIR(item->source.mode) ? tree->each.parents : tree->each.attributes;

	if (attributes.mode ? strcmp(attributes.mode, "preserve") == 0 : tree->keep_modes)
		attributes.mode =
			arena_printf(plan->call->arena, "%o", item->source.mode & PERMISSION_BITS);
	return attributes;
}

static bool plan_write(struct plan *plan, struct tree_item *item, struct tree_write *write)
{
	struct attributes attributes = attributes_of(plan, item);
	mode_t type = item->source.mode & S_IFMT;

	write->item = item;
	write->initial = change_new_traits(plan->change, &plan->root, type);
	write->wanted = write->initial;
	if (item->found && S_ISREG(item->found->stat.mode) && type == S_IFREG) {
		write->wanted.mode = item->found->stat.mode;
		if (plan->change->identity->uid == 0)
			write->wanted = file_traits_of_stat(&item->found->stat);
	}
	return attributes_resolve(plan->call, plan->change, &attributes, &plan->root,
	                          &write->wanted);
}

static void add_to_stream(struct plan *plan, struct directory *directory)
{
	if (directory->is_in_stream)
		return;
	add_to_stream(plan, directory->parent);
	directory->is_in_stream = true;
	vec_push(plan->writes, &directory->write);
}

static bool settle_in_place(struct plan *plan, struct tree_item *item)
{
	struct attributes attributes = attributes_of(plan, item);
	struct file_traits have = file_traits_of_stat(&item->found->stat), want = have;

	if (item->source.on_host) /* as in Ansible, its mode travels only with its content */
		attributes.mode = plan->tree->each.attributes.mode;

	if (!attributes_resolve(plan->call, plan->change, &attributes, &plan->root, &want))
		return false;
	item->changed = !file_traits_equal(&have, &want);
	return !item->changed || attributes_apply(plan->call, plan->change, &attributes,
	                                          &plan->root, path_of(plan, item), have);
}

/* Whether a file made in the root cannot simply be renamed into this directory. */
static bool is_unlike_root(const struct file_stat *directory, const struct file_stat *root)
{
	bool setgid = directory->mode & S_ISGID;

	return S_ISLNK(directory->mode) || directory->device != root->device ||
	       setgid != !!(root->mode & S_ISGID) || (setgid && directory->gid != root->gid);
}

static bool plan_directory(struct plan *plan, struct tree_item *item, struct directory *parent)
{
	struct directory *directory = ARENA_NEW(plan->call->arena, struct directory);
	const struct file_stat *found = item->found ? &item->found->stat : NULL;

	*directory = (struct directory){ .is_new = !found,
		                         .is_separate = parent->is_separate,
		                         .parent = parent };
	table_put(&plan->directories, str_c(item->name), directory);
	if (!plan_write(plan, item, &directory->write))
		return false;
	directory->write.moves_with_parent = parent->is_new;
	directory->write.exists = found;
	if (!found) {
		item->changed = true;
		if (directory->is_separate)
			vec_push(plan->singles, item);
		else
			add_to_stream(plan, directory);
		return true;
	}
	if (!S_ISDIR(found->mode) && !S_ISLNK(found->mode))
		return call_fail(plan->call, "%s already exists as a file", path_of(plan, item));
	directory->is_separate |= is_unlike_root(found, &plan->root.stat);
	vec_push(plan->old_directories, directory);
	return true;
}

static bool is_current(struct plan *plan, struct tree_item *item, bool *current)
{
	const struct tree_entry *found = item->found;

	*current = false;
	if (!found || (found->stat.mode & S_IFMT) != (item->source.mode & S_IFMT))
		return true;
	if (item->link_target) {
		*current = strcmp(found->link_target, item->link_target) == 0;
		return true;
	}
	if (found->stat.size != item->source.size || !found->checksum)
		return true;
	if (!source_checksum(plan->call, &item->source))
		return false;
	*current = strcmp(found->checksum, item->source.checksum) == 0;
	return true;
}

/* Whether writing this file takes more than a rename. */
static bool needs_care(const struct plan *plan, const struct tree_item *item)
{
	const struct put *each = &plan->tree->each;

	if (each->validate)
		return true;
	if (!item->found)
		return false;
	return each->backup || each->attributes.unsafe_writes || plan->root.selinux ||
	       !S_ISREG(item->found->stat.mode);
}

static bool plan_file(struct plan *plan, struct tree_item *item, struct directory *parent)
{
	bool regular = S_ISREG(item->source.mode), current;
	struct tree_write *write;

	for (struct directory *above = parent; regular && above; above = above->parent)
		above->holds_files = true;
	if (item->found && plan->tree->each.keep_existing)
		return true;
	if (item->found && S_ISDIR(item->found->stat.mode))
		return call_fail(plan->call, "%s already exists as a directory",
		                 path_of(plan, item));
	if (regular && attributes_need_detail(&plan->tree->each.attributes, &plan->root)) {
		vec_push(plan->singles, item);
		return true;
	}
	if (!is_current(plan, item, &current))
		return false;
	if (current)
		return settle_in_place(plan, item);
	if (parent->is_separate || (regular && needs_care(plan, item))) {
		vec_push(plan->singles, item);
		return true;
	}
	item->changed = true;
	write = ARENA_NEW(plan->call->arena, struct tree_write);
	write->moves_with_parent = parent->is_new;
	add_to_stream(plan, parent);
	vec_push(plan->writes, write);
	return plan_write(plan, item, write);
}

static bool make_root(struct plan *plan)
{
	const struct host_file *root = &plan->root;

	if (!attributes_make_directories(plan->call, plan->change, &plan->tree->each.parents, root,
	                                 strlen(root->path)))
		return false;
	if (plan->root_mode)
		change_add_grouped(plan->change, root->path,
		                   OP(OP_SET_MODE, .mode = plan->root_mode | S_IRWXU));
	return true;
}

static bool plan_root(struct plan *plan, struct directory *top)
{
	const struct tree *tree = plan->tree;
	struct attributes owners = tree->each.parents;
	struct host_file *root = &plan->root;

	if (root->exists && !root->is_directory)
		return call_fail(plan->call, "%s already exists as a file", root->path);
	*top = (struct directory){ .is_in_stream = true,
		                   .is_separate = root->exists && !root->writable };
	table_put(&plan->directories, STR(""), top);
	if (!root->exists)
		return make_root(plan);
	/* What is made below inherits from the root, as it would from a missing path's ancestor. */
	root->ancestor.setgid = root->stat.mode & S_ISGID;
	VEC_EACH (const struct tree_entry, entry, root->tree)
		table_put(&plan->found, str_c(entry->name), entry);
	owners.mode = NULL; /* that is for directories which are made */
	return !tree->own_directories || attributes_apply(plan->call, plan->change, &owners, root,
	                                                  root->real_path, file_traits_of(root));
}

static bool plan_items(struct plan *plan)
{
	VEC_EACH (struct tree_item, item, plan->tree->items) {
		struct directory *parent =
			table_get(&plan->directories, path_directory_part(item->name));

		if (!parent)
			return call_fail(plan->call, "%s is listed before its directory",
			                 item->name);
		item->found = table_get(&plan->found, str_c(item->name));
		if (!(S_ISDIR(item->source.mode) ? plan_directory : plan_file)(plan, item, parent))
			return false;
	}
	VEC_EACH (const struct directory, directory, plan->old_directories)
		if ((plan->tree->own_directories || !directory->holds_files) &&
		    !settle_in_place(plan, directory->write.item))
			return false;
	return true;
}

/* Under --diff, the old content of the files that differ costs one more round trip. */
static bool record_diffs(struct plan *plan)
{
	struct call *call = plan->call;
	struct vec *old_files = arena_vec(call->arena);
	struct host_file *files =
		arena_alloc(call->arena, (plan->writes->len + 1) * sizeof(*files));

	VEC_EACH (const struct tree_write, write, plan->writes) {
		files[write_index] = (struct host_file){ .path = path_of(plan, write->item),
			                                 .want = INSPECT_CONTENT,
			                                 .content_limit = DIFF_MAX_BYTES };
		if (write->item->found && S_ISREG(write->wanted.mode))
			vec_push(old_files, &files[write_index]);
	}
	if (!file_inspect_all(call->target, old_files, call->error))
		return false;
	VEC_EACH (const struct tree_write, write, plan->writes) {
		const struct host_file *file = &files[write_index];

		if (S_ISREG(write->wanted.mode))
			diff_content(call, file->path, diff_preview(file),
			             source_preview(call, &write->item->source));
	}
	return true;
}

static bool put_single_file(struct plan *plan, struct tree_item *item)
{
	struct put put = plan->tree->each;

	put.path = path_of(plan, item);
	put.inside = NULL;
	put.attributes = attributes_of(plan, item);
	if (!put_source(plan->call, &put, &item->source))
		return false;
	item->changed = put.content_changed || put.attributes_changed;
	return true;
}

static bool put_single(struct plan *plan, struct tree_item *item)
{
	struct change *change = plan->change;
	const char *path = path_of(plan, item);
	struct tree_write write;

	if (S_ISREG(item->source.mode))
		return put_single_file(plan, item);
	if (!plan_write(plan, item, &write))
		return false;
	if (item->link_target)
		change_add(change, path,
		           OP(OP_SYMLINK, item->link_target, .replaces = item->found));
	else
		change_add(change, path, OP(OP_MAKE_DIRECTORY, .with_parents = true));
	change_traits(change, path, &write.initial, &write.wanted);
	item->changed = true;
	return commit_change(plan->call, change, NULL);
}

static bool simulate_writes(struct plan *plan)
{
	struct target *target = plan->call->target;

	if (!simulation_add_change(plan->change, plan->call->error))
		return false;
	target->simulation->has_written |= !plan->tree->each.keep_existing;
	VEC_EACH (const struct tree_write, write, plan->writes) {
		struct tree_item *item = write->item;

		if (write->exists)
			continue;
		if (!S_ISREG(write->wanted.mode))
			simulation_add_file(
				target, path_of(plan, item),
				&(struct planned_file){ write->wanted, item->link_target });
		else if (!put_simulate(plan->call, path_of(plan, item), write->wanted,
		                       &item->source))
			return false;
	}
	return true;
}

static bool send_writes(struct plan *plan)
{
	struct call *call = plan->call;
	bool no_tar = false;

	if (plan->writes->len == 0)
		return commit_change(call, plan->change, NULL);
	if (call->diff && !record_diffs(plan))
		return false;
	if (!call->check && !tree_send(call, plan->change, plan->tree, plan->writes, &no_tar))
		return false;
	if (call->check && call->target->simulation && !simulate_writes(plan))
		return false;
	result_changed(call);
	VEC_EACH (const struct tree_write, write, plan->writes)
		if (no_tar && !write->exists && !put_single(plan, write->item))
			return false;
	return true;
}

static bool carry_out(struct plan *plan)
{
	struct call *call = plan->call;
	struct directory top;
	bool ok;

	plan->old_directories = arena_vec(call->arena);
	plan->writes = arena_vec(call->arena);
	plan->singles = arena_vec(call->arena);
	plan->change = change_new(call->target, call->error);
	ok = plan->change && plan_root(plan, &top) && plan_items(plan) && send_writes(plan);
	VEC_EACH (struct tree_item, item, plan->singles)
		ok = ok && put_single(plan, item);
	table_free(&plan->found, NULL);
	table_free(&plan->directories, NULL);
	return ok;
}

static struct plan begin_plan(struct call *call, struct tree *tree)
{
	struct plan plan = { call, tree,
		             .root = { .path = tree->path,
		                       .want = INSPECT_FOLLOW | INSPECT_TREE |
		                               INSPECT_TREE_SUMS } };

	attributes_ask(&tree->each.attributes, &plan.root);
	return plan;
}

bool tree_put(struct call *call, struct tree *tree)
{
	struct plan plan = begin_plan(call, tree);
	struct vec *names = arena_vec(call->arena);

	VEC_EACH (const struct tree_item, item, tree->items)
		vec_push(names, item->name);
	plan.root.names = names;
	if (tree->each.keep_existing)
		plan.root.want &= ~(unsigned)INSPECT_TREE_SUMS;
	return file_inspect(call->target, FILES(&plan.root), call->error) && carry_out(&plan);
}

static bool add_host_item(struct call *call, struct tree *tree, const char *directory,
                          const struct tree_entry *entry)
{
	struct tree_item *item = ARENA_NEW(call->arena, struct tree_item);
	mode_t mode = entry->stat.mode;

	*item = (struct tree_item){ .name = entry->name,
		                    .source = { .path = path_join(call->arena, directory,
		                                                  entry->name),
		                                .on_host = true,
		                                .size = entry->stat.size,
		                                .mode = mode,
		                                .checksum = entry->checksum },
		                    .link_target = entry->link_target };
	vec_push(tree->items, item);
	return S_ISREG(mode) || S_ISDIR(mode) || S_ISLNK(mode) ||
	       call_fail(call, "%s is not a regular file", item->source.path);
}

bool tree_copy_on_host(struct call *call, struct tree *tree, const char *directory, bool follow)
{
	struct plan plan = begin_plan(call, tree);
	struct host_file from = { .path = directory,
		                  .want = plan.root.want | (follow ? INSPECT_TREE_LINKS : 0) };

	plan.root.names_from = directory;
	plan.root.want |= follow ? INSPECT_NAMES_LINKS : 0;
	if (!file_inspect(call->target, FILES(&from, &plan.root), call->error))
		return false;
	if (!from.is_directory)
		return call_fail(call, "Source %s not found", directory);
	if (from.tree_problem)
		return call_fail(call, "cannot read all of %s: %s", directory, from.tree_problem);
	VEC_EACH (const struct tree_entry, entry, from.tree)
		if (!add_host_item(call, tree, directory, entry))
			return false;
	tree->keep_modes = true;
	plan.root_mode = tree->each.parents.mode ? 0 : from.stat.mode;
	return carry_out(&plan);
}
