/* What has been read of a user's project, kept for the whole run. Callers hold the run lock. */
#ifndef PROV_LOAD_PLAYBOOK_PROJECT_H
#define PROV_LOAD_PLAYBOOK_PROJECT_H

#include "base/table.h"
#include "load/config.h"
#include "load/playbook/model.h"

/* Zero it, then set the first four. */
struct project {
	const struct config *config;
	/* Renders with the variables that need no host, for the names of imports and roles. */
	struct value *(*render)(void *state, const struct task *task, const struct value *value,
	                        struct error *error);
	void *state;
	/* Whether the command line leaves the task in the run. */
	bool (*runs)(void *state, const struct task *task);
	/* If set, validation asks it about each play and task, and refuses what it does. */
	bool (*allows)(void *state, const struct task *task, struct error *error);

	struct arena arena;
	struct table documents;          /* path to value */
	struct table texts;              /* for project_intern() */
	struct table directories;        /* those whose plugins are loaded */
	struct table library;            /* a user's module's name to its path */
	struct table actions;            /* the same for action plugins */
	struct table modules;            /* the foreign ones that were found, by name and file */
	struct table groups;             /* an action group's name to a vector of its modules */
	struct vec playbook_directories; /* each may have collections */
	struct vec used_paths;     /* every playbook, task file, vars file and role that was read */
	struct vec document_paths; /* those of them that are parsed */
	struct vec validated_plays;
	struct value *tags;      /* a map whose keys are the tags met so far, or NULL */
	bool has_computed_tags;  /* a template names a tag or an include, so there may be more */
	bool has_computed_roles; /* so validation could not read them all */
};

void project_free(struct project *project);

/* Adds a tag, or a list of them, to `tags`. */
void project_note_tags(struct project *project, const struct value *tags);

/* document_load(), once for each path. The value is the project's. */
const struct value *project_document(struct project *project, const char *path,
                                     struct error *error);
/* The same for a file of variables: a map. */
const struct value *project_vars_file(struct project *project, const char *path,
                                      struct error *error);
/* The list of maps that a role keeps in `directory` under `name`; empty if there are none. */
const struct value *project_role_vars(struct project *project, const char *directory,
                                      const char *name, struct error *error);

/* For a playbook's directory: the top of its Git work tree; or else itself, or what has playbooks/.
 */
NEVER_NULL const char *project_top(struct arena *arena, const char *directory);

/* Equal texts give the same pointer. */
NEVER_NULL const char *project_intern(struct project *project, struct str text);

/* Whether the run is sure to reach this task, and has no module for it. */
bool project_lacks_module(const struct project *project, const struct task *task);

/* Takes in the modules and plugins of a playbook's directory or a role. */
bool project_add_directory(struct project *project, const char *directory, bool is_playbooks,
                           struct error *error);

#endif
