/*
 * For `prov plan`: a host as it will be once the changes planned so far are made.
 *
 * Modules run in check mode, and note here what they would have changed. dispatch.c lays that over
 * the host's answers, so a later task finds the directory or user that an earlier one would make.
 * Where an answer may not hold by then, the task gets a doubt: see docs/internals/plan.md.
 */
#ifndef PROV_TARGET_SIMULATION_H
#define PROV_TARGET_SIMULATION_H

#include "target/change.h"

/* Larger content is not kept, so an edit of it cannot be planned. */
#define SIMULATION_MAX_CONTENT ((size_t)1 << 20)

/* When a doubt leaves the task's outcome unknown, from the weakest to the strongest. */
enum doubt {
	DOUBT_NONE,
	DOUBT_IF_UNCHANGED,   /* a missing path may be there by then */
	DOUBT_UNLESS_WRITTEN, /* it probably will be, but hardly with the task's content */
	DOUBT_ALWAYS,
};

/* One task's use of a planned host. It lives in the arena, like its texts. */
struct simulation {
	struct arena *arena;
	struct planned_host *host;
	bool is_registered; /* later tasks read the result */
	bool is_check_only; /* in the real run too, so nothing is noted */
	enum doubt doubt;
	const char *reason;
	bool has_asked;
	bool used_tool;   /* or anything else that sees the host as it is now */
	bool is_followed; /* the module has noted its changes */
	bool has_written; /* a file's whole content */
	struct vec *noted_paths;
	unsigned link_depth;
};

/* Waits until no other task uses the host, so never hold the run lock. */
NEVER_NULL struct simulation *simulation_open(struct arena *arena, const char *name, bool is_local);
/* Why the task's outcome is not known, or NULL. If it is not, neither is what the task has noted.
 */
const char *simulation_conclude(struct simulation *simulation, bool is_changed);
void simulation_close(struct simulation *simulation);

void simulation_doubt(struct simulation *simulation, enum doubt doubt, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* Whether any change is planned for the host. */
bool simulation_has_changes(const struct simulation *simulation);
/* Whether one is, such as a package or a command, of which not all effects are known. */
bool simulation_is_incomplete(const struct simulation *simulation);
/* Notes such a change. */
void simulation_add_unknown_change(struct simulation *simulation);

/* What modules keep for each other, such as the state of a service: a map for each subject. */
void simulation_note(struct simulation *simulation, const char *subject, struct str name,
                     struct value *value);
/* NULL without a simulation, or without a note. */
const struct value *simulation_notes(const struct simulation *simulation, const char *subject);

/* The notes on packages: a version, empty if it is not known, or null for one that is removed. */
#define PLANNED_PACKAGES "packages"
/* Those on services: a map of booleans, with any of running, enabled and masked. */
#define PLANNED_SERVICES "services"
/* Whether a planned package is named like this path component or account, and so may bring it. */
bool simulation_package_resembles(const struct simulation *simulation, struct str name);
bool simulation_installs_packages(const struct simulation *simulation);

/* simulation/files.c */

/* Notes the operations of a change that is not sent, and empties it. False if one would fail. */
bool simulation_add_change(struct change *change, struct error *error);

struct planned_file {
	struct file_traits traits;
	const char *link_target; /* for a link */
	uint64_t size;           /* for a regular file, like the next two */
	const char *checksum;    /* SHA-1, or NULL */
	struct str content;      /* `ptr` is NULL if it is not at hand */
	const char *origin;      /* the controller's file with that content, or NULL */
};

void simulation_add_file(struct target *target, const char *path, const struct planned_file *file);
/* A new home directory, which will hold the dot files of its skeleton. */
void simulation_add_home(struct target *target, const char *path, const struct planned_file *file);
/* Something that the plan cannot tell happens at or below an absolute path. */
void simulation_add_unknown_path(struct simulation *simulation, const char *path);
/* Doubts the task if the text has an absolute path that a planned change touches. */
void simulation_check_text(struct simulation *simulation, struct str text);
/* Whether the text has a path that is planned on this machine itself. Needs no open simulation. */
bool simulation_is_local_path_in(struct str text);
/* Whether a change that is not followed, such as a build, is planned there. Nor does this. */
bool simulation_is_local_incomplete(void);

/* simulation/accounts.c */

/* Notes a line of passwd or group, under that subject; empty text removes the account. */
void simulation_add_account(struct simulation *simulation, enum account_database database,
                            const char *name, const char *line);
/* The number that stands for a new account's, until the host chooses one. */
int64_t simulation_new_id(struct simulation *simulation);
bool simulation_id_is_new(int64_t id);
/* The name of a planned account with this number, or NULL. */
const char *simulation_account_name(const struct simulation *simulation,
                                    enum account_database database, int64_t id);

#endif
