/*
 * Where a project sets its variables and where it reads them. Validation fills this in as it walks
 * the plays, in the order that they run; mistakes.h then judges it.
 */
#ifndef PROV_LOAD_MISTAKES_SURVEY_H
#define PROV_LOAD_MISTAKES_SURVEY_H

#include "load/playbook/validate.h"

/* What is kept of a play and of a task: included ones are freed once they are walked. */
struct surveyed_play {
	const struct vec *hosts; /* NULL if they are not known */
	bool may_gain_hosts;     /* from an earlier play */
};

struct surveyed_task {
	size_t position; /* in the order of the run */
	struct loc loc;
	const struct surveyed_play *play;
	const struct variable *registers; /* or NULL */
	const struct value *no_log_args;  /* or NULL */
	bool is_unordered;   /* a handler, or in an include that loops or whose name is computed */
	bool follows_unread; /* tasks that validation cannot read may have run before it */
	bool may_have_facts;
	bool loops;
	bool may_have_item;
};

struct variable {
	const char *name;
	struct vec *values;  /* as written; each is rendered when the variable is read */
	struct vec *setters; /* of struct surveyed_task: each play's first register or set_fact */
	bool is_declared;    /* it has a value that does not wait for a task */
	bool is_set_fact;
	bool is_default;        /* of a role */
	bool has_single_result; /* a task without a loop registers it */
	bool is_optional;       /* somewhere it is read with `is defined`, `default` or the like */
	bool is_followed;       /* the reads in its values are noted */
	bool is_mentioned;      /* see mentions.h */
};

enum read_time {
	READ_BEFORE_LOOP,
	READ_IN_TASK,
	READ_AFTER_RESULT, /* as by `until`, which sees the task's own result */
	READ_ELSEWHERE,    /* perhaps by another task, as with a variable's value */
};

struct read {
	struct variable *variable;
	const char *attribute; /* the first one, or NULL */
	struct loc loc;
	const struct surveyed_task *task;
	enum read_time time;
	bool is_certain; /* a run reaches it */
};

/* A file mode as written, with the loop of its task, which may be NULL. */
struct mode_use {
	const struct value *mode, *loop;
	bool is_certain;
};

struct survey {
	struct validation *validation;
	struct arena *arena;
	struct table *by_name;
	struct vec *variables;
	struct vec *reads;      /* without the optional ones */
	struct vec *bare_loops; /* of struct read: `with_items: name` */
	struct vec *recursions; /* of struct read: a variable in its own value */
	struct vec *modes;
	bool has_unread_vars; /* some come from where validation cannot look */

	/* For survey.c alone. */
	struct table *plays, *seen_maps, *known_reads;
	struct surveyed_task *task;
	bool has_facts, has_unread_tasks, changes_inventory, may_have_ended;
};

/* It lives in the validation's arena. */
NEVER_NULL struct survey *survey_new(struct validation *validation);
/* Makes it if need be. */
NEVER_NULL struct variable *survey_variable(struct survey *survey, struct str name);

/* Variables from the inventory or the command line: a map, or a list of them. */
void survey_add_vars(struct survey *survey, const struct value *vars);
/* The play's `struct host`s, which must last. */
void survey_add_hosts(struct survey *survey, const struct play *play, const struct vec *hosts);
/* Any node of a play, from its root on. */
void survey_add_task(struct survey *survey, const struct task *task, bool is_reached);
/* These belong to the task that was added last. */
void survey_add_template(struct survey *survey, const struct task *task, const char *path,
                         bool is_certain);
void survey_add_vars_file(struct survey *survey, const char *path);
/* For a role or a file that could not be loaded. */
void survey_add_unread_tasks(struct survey *survey);

/* Comes last: notes the reads in the values of the variables that are read. */
void survey_follow_values(struct survey *survey);

#endif
