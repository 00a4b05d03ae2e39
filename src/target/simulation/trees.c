/* What a planned file looks like in an answer, alone or in the listing of a directory. */
#include "base/digest.h"
#include "base/path.h"
#include "target/simulation/host.h"

#include <string.h>
#include <time.h>

static const char *name_of(const struct simulation *simulation, enum account_database database,
                           int64_t id)
{
	return id == 0 ? "root" : simulation_account_name(simulation, database, id);
}

void node_describe(const struct simulation *simulation, const struct node *node,
                   struct file_stat *stat)
{
	if (node->state == NODE_MADE) {
		struct file_time now = { time(NULL) };

		*stat = (struct file_stat){ node->mode,    .size = node->size, .inode = node->inode,
			                    .links = 1,    .accessed = now,    .modified = now,
			                    .changed = now };
	}
	if (node->mode)
		stat->mode = (stat->mode & S_IFMT) | (node->mode & PERMISSION_BITS);
	if (node->uid != NO_ID) {
		stat->uid = (uint32_t)node->uid;
		stat->owner = name_of(simulation, ACCOUNTS_PASSWD, node->uid);
	}
	if (node->gid != NO_ID) {
		stat->gid = (uint32_t)node->gid;
		stat->group = name_of(simulation, ACCOUNTS_GROUP, node->gid);
	}
}

const char *node_checksum(struct simulation *simulation, const struct node *node,
                          const struct host_file *asked)
{
	const char *algorithm = asked->algorithm ? asked->algorithm : "sha1";
	char hex[DIGEST_HEX_SIZE];

	if (node->checksum && strcmp(algorithm, "sha1") == 0)
		return arena_dup(simulation->arena, node->checksum->string);
	if (node->content && digest_hex(algorithm, node->content->string, hex))
		return arena_dup(simulation->arena, str_c(hex));
	simulation_doubt(simulation, DOUBT_ALWAYS, "an earlier task writes %s", asked->path);
	return NULL;
}

/* Whether the host's entry stays, which then gets its planned traits. */
static bool amend_entry(const struct simulation *simulation, const struct node *node,
                        struct tree_entry *entry)
{
	struct str rest = str_c(entry->name), name;

	while (str_next_field(&rest, '/', &name)) {
		if (!(node = table_get(&node->by_name, name)))
			return true;
		if (node->state != NODE_AS_IS)
			return false;
	}
	node_describe(simulation, node, &entry->stat);
	return true;
}

struct listing {
	struct simulation *simulation;
	struct host_file *file;
	struct table *wanted; /* the names, or NULL for all */
};

static void add_entry(struct listing *listing, const struct node *node, const char *name)
{
	struct arena *arena = listing->simulation->arena;
	struct tree_entry *entry = ARENA_NEW(arena, struct tree_entry);
	unsigned want = listing->file->want;

	entry->name = name;
	node_describe(listing->simulation, node, &entry->stat);
	if (node->link_target)
		entry->link_target = arena_dup(arena, node->link_target->string);
	if (S_ISREG(node->mode) && want & INSPECT_TREE_SUMS)
		entry->checksum = node_checksum(listing->simulation, node, listing->file);
	if (!(want & INSPECT_FILES_IN) || S_ISREG(node->mode))
		vec_push(listing->file->tree, entry);
}

static void add_entries(struct listing *listing, const struct node *directory, const char *prefix,
                        unsigned depth)
{
	VEC_EACH (const struct node, node, &directory->children) {
		const char *name = path_join(listing->simulation->arena, prefix, node->name);
		bool is_wanted = !listing->wanted || table_get(listing->wanted, str_c(name));

		if (is_wanted && node->is_unknown)
			simulation_doubt(listing->simulation, DOUBT_ALWAYS,
			                 "an earlier task may change %s/%s", listing->file->path,
			                 name);
		if (is_wanted && node->state == NODE_MADE)
			add_entry(listing, node, name);
		if (depth != 1)
			add_entries(listing, node, name, depth ? depth - 1 : 0);
	}
}

void tree_amend(struct simulation *simulation, const struct node *directory, struct host_file *file)
{
	struct listing listing = { simulation, file };
	const struct vec *found = file->tree;

	if (directory->is_unknown || (file->names_from && directory->children.len))
		simulation_doubt(simulation, file->names ? DOUBT_UNLESS_WRITTEN : DOUBT_ALWAYS,
		                 "an earlier task changes what %s holds", file->path);
	file->tree = arena_vec(simulation->arena);
	VEC_EACH (struct tree_entry, entry, found)
		if (amend_entry(simulation, directory, entry))
			vec_push(file->tree, entry);
	if (file->names) {
		listing.wanted = arena_table(simulation->arena);
		VEC_EACH (const char, name, file->names)
			table_put(listing.wanted, str_c(name), name);
	}
	add_entries(&listing, directory, "", file->want & INSPECT_FILES_IN ? 1 : file->depth);
}
