/*
 * A loaded playbook. Plays, blocks, roles, imports and tasks are all nodes of one tree, along
 * which keywords and variables are inherited. Values are as written: nothing is rendered.
 */
#ifndef PROV_LOAD_PLAYBOOK_MODEL_H
#define PROV_LOAD_PLAYBOOK_MODEL_H

#include "load/playbook/keywords.h"

enum task_kind {
	TASK_BLOCK, /* also a play, an import, and a role with its dependencies */
	TASK_ROLE,  /* a role's own tasks, which a host may have run already */
	TASK_MODULE,
	TASK_META,
	TASK_INCLUDE_TASKS,
	TASK_INCLUDE_ROLE,
};

struct task {
	enum task_kind kind;
	unsigned depth;
	const struct task *parent;
	struct play *play;       /* NULL above a play, for import_playbook */
	const struct role *role; /* or NULL */
	struct loc loc;
	const char *file; /* the one that this node brought its children from, or NULL */
	bool is_handler;  /* or inside one */
	/* If set, this empty block stands for its role's dependencies: see load_deferred(). */
	const struct deferral *deferral;

	/* By enum keyword, NULL where absent or null. Uses of one written task share them. */
	const struct value *const *keywords;
	const struct value *vars;   /* a map, or NULL */
	const struct value *params; /* the same, with an include's precedence */

	const struct value *action;    /* the module's name; it may be a template */
	const struct module *module;   /* NULL if the name is a template or is unknown */
	const struct error *no_module; /* why it is unknown */
	const struct value *args;      /* a map */
	struct value *more_args;       /* templates for weaker maps, the weakest first; or NULL */
	const char *lookup;            /* NAME of with_NAME, whose terms are the `loop` keyword */

	struct vec block, rescue, always; /* of struct task */
};

/* One use of a role. Lists of maps have the weakest first. */
struct role {
	const char *name;       /* without its collection */
	const char *full_name;  /* with it */
	const char *collection; /* or NULL */
	const char *path;
	const struct role *parent; /* the one that depends on it or includes it */
	struct role_tree *tree;    /* private to the loader */
	struct vec dependencies;
	/* Those at any depth, weakest first: the first and last use of each. NULL while they load.
	 */
	const struct vec *all_dependencies;
	const struct value *defaults, *vars;     /* lists of maps */
	const struct value *params, *entry_vars; /* maps from the place of use, or NULL */
	const struct value *collections;         /* searched for the roles that it names */
	const char *identity;                    /* the same pointer for uses that count as one */
	bool allows_duplicates;
};

struct handler {
	const struct task *task;
	const void *list; /* among those of one list the first of a name wins; else the last */
};

/* The variables and defaults of the first `count` of a play's roles, each in one map or NULL. */
struct role_maps {
	size_t count;
	struct value *vars, *defaults;
};

struct play {
	struct task *root;
	const char *directory;      /* playbook_dir */
	struct value *vars;         /* a list of maps, weakest first */
	struct task *facts;         /* the task that gathers them */
	struct vec sections[3];     /* pre_tasks; roles and tasks; post_tasks */
	struct vec roles;           /* those whose variables the whole play sees */
	struct vec handlers;        /* in the order that they run */
	struct role_maps role_maps; /* see play_role_maps() */
};

/* For as many of its roles as are loaded. The maps change when a role joins the play. */
NEVER_NULL const struct role_maps *play_role_maps(struct play *play);
/* Leaves the play with only its first so many roles. */
void play_keep_roles(struct play *play, size_t count);

/* The next node whose keywords reach `task`: those of an include stay with the include. */
const struct task *task_above(const struct task *task);
/* The nearest value of a keyword, or NULL. */
const struct value *task_keyword(const struct task *task, enum keyword keyword);
/* Appends every value of a keyword that reaches the task, outermost first. */
void task_keyword_chain(const struct task *task, enum keyword keyword, struct vec *values);

/* Where its short names are looked for first: a list in the arena. */
NEVER_NULL const struct value *task_collections(struct arena *arena, const struct task *task);

/* Whether the value, or an item of it if it is a list, is a template. */
bool any_is_template(const struct value *value);

bool task_is_include(const struct task *task);
/* Whether a condition, an include or a notification decides if the task is ever reached. */
bool task_is_guarded(const struct task *task);
/* Whether a run may get past its failure: by `rescue`, `ignore_errors` or the tag `never`. */
bool task_may_fail(const struct task *task);
/* A new list of the directories in which the task's files are looked for. */
NEVER_NULL struct value *task_search_path(const struct task *task);

#endif
