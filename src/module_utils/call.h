/*
 * One run of a module on one host: its checked arguments, its result, and what it may ask of the
 * engine. A module runs without the run lock and may block. Scratch goes in the arena.
 */
#ifndef PROV_MODULE_UTILS_CALL_H
#define PROV_MODULE_UTILS_CALL_H

#include "module_utils/module.h"
#include "target/target.h"

/* Services of the engine. Values that they return live in the call's arena. */
struct controller {
	/* A variable of this host or "ansible_facts.NAME", rendered. *out is NULL if undefined. */
	bool (*variable)(struct call *call, const char *name, const struct value **out);
	/* The same of the host that the task runs on, which may be a delegate. */
	bool (*target_variable)(struct call *call, const char *name, const struct value **out);
	/* template_serve_variables(). This one returns a new reference. */
	struct value *(*serve_variables)(struct call *call, struct str service,
	                                 const struct value *question);
	/* For an action plugin: the module that Ansible would send to the host, or NULL. */
	const struct module *(*find_module)(struct call *call, const struct value *name);
	/* The name by which the task calls this module, before `collections` and redirects. */
	const char *(*module_name)(const struct call *call);
	/* For an action plugin: a new map of the task's `keywords`, `place` and `role`; or NULL. */
	struct value *(*describe_task)(struct call *call);
	struct value *(*evaluate)(struct call *call, const struct value *expression);
	bool (*condition)(struct call *call, const struct value *condition, bool *holds);
	struct value *(*render)(struct call *call, const struct value *value);
	/* template_render_file(), with the call's arguments as its options. */
	bool (*render_file)(struct call *call, const char *path, struct buf *out);
	/* document_load_vars(), in the arena. Other hosts may share the map. */
	struct value *(*load_vars)(struct call *call, const char *path);
	/* Tells the user what a long wait is for. */
	void (*progress)(struct call *call, const char *message);
	/* These two mark the result as changed if the inventory did. */
	bool (*add_host)(struct call *call, struct str name, const struct value *groups,
	                 const struct value *vars);
	bool (*add_to_group)(struct call *call, struct str group, const struct value *parents);
	void (*set_stats)(struct call *call, const struct value *data, bool per_host,
	                  bool aggregate);
};

struct call {
	struct arena *arena;
	const struct module *module;
	/* Under their main names, converted, with defaults. One given as null is absent. */
	const struct value *args;
	struct target *target;
	const struct controller *controller;
	const char *host; /* inventory_hostname */
	const struct value
		*search_path; /* for path_search(); the playbook's directory comes last */
	const void *task;     /* only to compare: equal for the hosts of one task */
	bool check, diff;
	bool is_plan;   /* of `prov plan` */
	bool delegated; /* the task has a delegate_to */
	int verbosity;
	int64_t async_limit, async_poll; /* the keywords, in seconds */
	int64_t deadline;                /* of the task's `timeout`, or NO_DEADLINE */
	/* Under `async`, takes the place of target_run() for a module's tools; otherwise NULL. */
	bool (*run_tool)(struct call *call, const struct command *command, struct reply *reply);
	const struct job *job; /* for run_tool */
	struct value *result;  /* a map */
	struct error *error;
	/* The module sets these three. */
	bool was_not_run;    /* check mode kept it from learning its outcome */
	bool shows_result;   /* print the result without -v */
	bool vars_are_facts; /* the variables that it sets are facts too */
	/*
	 * In a loop, a module that `may_defer` can leave its wait for later and set `has_deferred`.
	 * After the last item it is called again with the same arguments, and that result as
	 * `begun`.
	 */
	bool may_defer, has_deferred;
	const struct value *begun;
};

/* Arguments. An absent one reads as NULL, empty, false or 0. */
const struct value *arg(const struct call *call, const char *name);
const char *arg_c(const struct call *call, const char *name);
const char *arg_filled(const struct call *call, const char *name); /* NULL if empty too */
struct str arg_str(const struct call *call, const char *name);
bool arg_bool(const struct call *call, const char *name);
int64_t arg_int(const struct call *call, const char *name);
const char *arg_digits(const struct call *call, const char *name); /* an integer, in decimal */
bool arg_is(const struct call *call, const char *name, const char *text);
/*
 * The place of an argument among the comma-separated `choices` of its parameter, for an enum in
 * the same order. An absent one comes after the last.
 */
unsigned arg_choice(const struct call *call, const char *name, const char *choices);

/* Fails if one of the comma-separated `names` is absent. `reason` is like "state is present". */
bool args_require(struct call *call, const char *reason, const char *names);

/* Like `fits` in the table, for what must fit only in some tasks. It trims nothing. */
bool arg_fits(struct call *call, const char *name, enum param_fit fit);

/* The result. The engine adds `changed`, `failed`, stdout_lines and stderr_lines. */
/* Takes `value`; NULL is null. The others copy theirs. */
void result_set(struct call *call, const char *key, struct value *value);
void result_text(struct call *call, const char *key, const char *text);
void result_str(struct call *call, const char *key, struct str text);
void result_int(struct call *call, const char *key, int64_t number);
void result_bool(struct call *call, const char *key, bool truth);
/* Returns the arguments with these comma-separated names; an absent one as null. */
void result_echo(struct call *call, const char *names);
/* Gives any result stdout_lines and stderr_lines, if it has stdout and stderr. */
void result_add_lines(struct value *result);
void result_changed(struct call *call);
bool result_is_changed(const struct call *call);
/* Marks the task as skipped, with `msg`. Returns true. */
bool result_skip(struct call *call, const char *format, ...) PRINTF_LIKE(2, 3);
/* The same, for a task that check mode cannot try. */
bool result_not_run(struct call *call, const char *message);
void result_warn(struct call *call, const char *format, ...) PRINTF_LIKE(2, 3);
/*
 * Under --diff, records a change. Takes both values: two strings, or two maps. A NULL header is
 * left out, and a NULL value is empty text.
 */
void result_diff(struct call *call, const char *before_header, struct value *before,
                 const char *after_header, struct value *after);

/*
 * Sleeps, with the host's connection given back to the pool, which keeps it alive. False if the
 * run is interrupted or the task's time is up.
 */
bool call_sleep(struct call *call, int64_t milliseconds);

/*
 * Whether what the host lacks may come from an earlier task that check mode did not carry out. A
 * plan knows what most of them make.
 */
bool call_may_assume_earlier_task(const struct call *call);

#define call_fail(call, ...) error_set((call)->error, __VA_ARGS__)
/* Fails at the place where the argument was written. */
#define call_fail_arg(call, name, ...) error_at((call)->error, arg_loc(call, name), __VA_ARGS__)
struct loc arg_loc(const struct call *call, const char *name);

/*
 * Checks `given` against the module's table, then runs it. `call` needs everything but `module`
 * and `args`. A module may use this to hand its work to another.
 */
bool call_module(struct call *call, const struct module *module, const struct value *given);

#endif
