/* What the parts of the simulation share. An open simulation has the host to itself. */
#ifndef PROV_TARGET_SIMULATION_HOST_H
#define PROV_TARGET_SIMULATION_HOST_H

#include "target/simulation.h"

#include <pthread.h>

enum node_state {
	NODE_AS_IS,   /* as on the host, but for any traits that the node has */
	NODE_REMOVED, /* with all below it */
	NODE_MADE,    /* it hides whatever the host has at and below it */
};

/* A path that a planned change touches, or that leads to one. */
struct node {
	char *name;
	enum node_state state;
	bool is_unknown; /* its content is, or which missing paths will be below it */
	bool is_home;
	mode_t mode;      /* with the type; or 0 */
	int64_t uid, gid; /* or NO_ID */
	uint64_t size, inode;
	struct value *content, *checksum, *link_target; /* strings, or NULL */
	struct table by_name;
	struct vec children;
};

struct planned_host {
	pthread_mutex_t mutex;
	bool has_changes, has_unknown_changes;
	struct node root;
	struct value *notes;
	uint64_t serial; /* for new inodes and ids */
};

/* What the nodes say about an absolute, normalised path. */
struct place {
	struct node *node;      /* its own, or NULL */
	const char *redirected; /* the path beyond a planned link that leads to it; or NULL */
	bool is_hidden;         /* what the host has there will be gone */
	bool is_below_unknown;
	/* If it is hidden: the nearest ancestor that will exist, NULL for one of the host's. */
	const struct node *ancestor;
	size_t missing; /* components after that */
};

/* nodes.c */
struct place place_find(const struct simulation *simulation, const char *path);
bool place_is_planned(const struct place *place);
/* Makes the node, and those that lead to it, if they are missing. Follows planned links to it. */
NEVER_NULL struct node *node_at(struct simulation *simulation, const char *path);
/* Leaves it as if no change had touched it. */
void node_clear(struct node *node);
bool node_is_planned(const struct node *node);
/* A path as place_find() takes it. Needs a target that has logged in. */
NEVER_NULL const char *planned_path(struct target *target, const char *path);

/* host.c */
bool planned_hosts_any_local(bool (*test)(struct simulation *simulation, struct str text),
                             struct str text);

/* answers.c: lays the planned changes over the host's answers. It may ask the host again. */
bool simulation_amend(struct target *target, struct question *questions, size_t count,
                      struct error *error);
/* For a program or script, which sees the host as it is now. `words` may be NULL. */
void simulation_use_tool(struct simulation *simulation, const struct value *words);

/* trees.c */
void node_describe(const struct simulation *simulation, const struct node *node,
                   struct file_stat *stat);
/* NULL if it cannot be told, which doubts the task. */
const char *node_checksum(struct simulation *simulation, const struct node *node,
                          const struct host_file *asked);
void tree_amend(struct simulation *simulation, const struct node *directory,
                struct host_file *file);

/* accounts.c */
void accounts_amend(struct simulation *simulation, struct question *question);

#endif
