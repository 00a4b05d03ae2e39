/*
 * A task while it runs. Each of these borrows the one before it, which outlives it:
 *
 *   run -> play_run -> task_run (all hosts) -> host_task (one host) -> item_run (one loop item)
 *
 * All of it needs the run lock, which only invoke_module() and pauses release.
 */
#ifndef PROV_ENGINE_HOST_TASK_H
#define PROV_ENGINE_HOST_TASK_H

#include "engine/facts.h"
#include "module_utils/call.h"

/* What comes after a task, if nothing fails: the rest of a list, and then what `outer` has. */
struct position {
	const struct vec *items; /* tasks, or the groups of `include` */
	size_t next;
	const struct position *outer;   /* or NULL */
	const struct task_run *include; /* or NULL */
};

/* Where the engine stands in a play's tree. */
struct flow {
	struct play_run *play_run;
	const struct vec
		*rescuable; /* the hosts in the block that would rescue a failure, or NULL */
	const struct position *position; /* or NULL */
};

/* Digests of a task as it is written. */
struct task_identity {
	uint64_t whole, name;
	uint64_t arguments;      /* with its module */
	bool is_evaluated_again; /* by --resume, as its effect lies in the engine */
};

struct task_run {
	struct flow flow;
	const struct task *task;
	const struct vec *hosts;
	const char *name; /* rendered, without its role */
	struct report_task shown;
	bool shares_result; /* run_once */
	bool has_failure;
	struct task_identity identity; /* zero until identity_of_task() */
	/* For an include: for each host a list of maps with args, vars and label, or NULL. */
	struct value **inclusions;
};

/* What only `prov plan` learns about an item: see planning.h. */
struct planned_item {
	const char *unknown; /* why its outcome is not known; or NULL */
	bool is_checked;     /* the module ran in check mode */
	bool was_not_run;    /* and could not tell its outcome there */
	bool hides_details;  /* most of its result is known only after apply */
	bool is_noted;       /* the simulation has its changes */
	bool is_stale;       /* it saw the host without the planned changes */
	bool may_pass_later; /* a failure may be for want of those */
	bool has_unknown_local_facts;
	/* For a loop's total: its items' results as tasks may read them, or NULL; and whether the
	 * outcome of any is not known. */
	struct value *results;
	bool has_unknown_items;
};

/* One item of a loop, with its retries; or a task without a loop; or a loop's total. */
struct item_run {
	struct arena arena;
	struct value *result; /* a map in the arena */
	const struct module *module;
	const struct value *arguments;
	struct host *delegate;
	struct scope *host_scope; /* of the host that it runs on; NULL for a local module */
	struct new_facts new_facts;
	bool no_log, is_ignored, shows_result, shows_diff, has_error;
	bool overrides_failed; /* failed_when is false, which counts for more than the result's
	                        * `failed`
	                        */
	unsigned round_trips;
	bool has_acted;               /* it may have changed something, whatever its result says */
	uint64_t rendered;            /* a digest of the template file that it has rendered, or 0 */
	const struct entry *replayed; /* it ran before --resume, and is not shown again; or NULL */
	const struct value *registered; /* from the run record, in place of `result`; or NULL */
	struct invocation *deferred;    /* the module has left its wait to item_run_resume() */
	struct planned_item planned;
	struct error error;
};

struct host_task {
	struct task_run *task_run;
	size_t index; /* in task_run->hosts */
	struct host *host;
	struct arena arena;
	struct scope *scope;
	struct vec *all_new_facts;
	struct value *notify;          /* names */
	const struct value *loop_vars; /* of the current item, or NULL */
	bool may_defer;                /* the item's wait, until after the last item */
	bool is_replayed;              /* it ran before --resume */
	uint64_t loop_input;           /* see engine/task_input.h */
	const struct loop *loop;       /* the one under way, or NULL */
	struct controller controller;
	struct item_run *item_run; /* the one under way */
};

/* host_task.c */
void host_task_execute(void *argument, size_t index); /* the argument is its task_run */
/* The caller frees item_run->arena, which owns the result, the arguments and the target. */
void item_run_init(struct item_run *item_run);
enum outcome item_run_outcome(const struct item_run *item_run);
/* Whether it has failed, and that is neither ignored nor rescued. */
bool item_run_is_fatal(const struct host_task *host_task, const struct item_run *item_run);
/* What `register` stores. */
const struct value *item_run_registered(const struct item_run *item_run);
/* Makes the result a failure, with item_run->error as its reason. */
void item_run_fail(struct item_run *item_run);
void item_run_skip(struct item_run *item_run, const struct value *condition);
/* Decides no_log and whether a failure is ignored. */
void item_run_finish(struct host_task *host_task, struct item_run *item_run);
void item_run_report(const struct host_task *host_task, const struct item_run *item_run,
                     const struct value *label, bool is_loop_total, int64_t started);

/* item_run.c: the task for one item, from `when` to the last retry. */
void item_run_execute(struct host_task *host_task, struct item_run *item_run);
/* Calls a module that deferred its wait again. */
void item_run_resume(struct host_task *host_task, struct item_run *item_run);
/* Appends the names in a value of `notify` that `names` lacks. */
void item_run_add_names(struct value *names, const struct value *given, struct arena *arena);
/* They are stored when the task ends. */
void item_run_keep_facts(struct host_task *host_task, struct new_facts new_facts);
/* Lets conditions and labels read a copy of the result so far, under its `register` name. */
void item_run_preview_result(struct host_task *host_task, const struct item_run *item_run);

/* loop.c: fills `total`. True if it ran items, which are reported. */
bool loop_run(struct host_task *host_task, struct item_run *total);
/*
 * For a guess: enters each item and calls `visit`, until that returns false. With `running`, only
 * the items that it has still to begin. False if the items cannot be told.
 */
bool loop_visit(struct host_task *host_task, const struct loop *running,
                bool (*visit)(void *state, struct host_task *host_task), void *state);

/* include.c: labels what the current item has included. NULL hides the item. */
void include_label(struct host_task *host_task, const struct value *label);
/* What the host will include with this item of a position, as in `inclusions`; or NULL. */
struct include_group;
const struct value *include_group_for(const struct task_run *task_run,
                                      const struct include_group *group, const struct host *host);

/* controller.c */
extern const struct controller engine_controller;

#endif
