/* What the parts of the engine share. All of it is guarded by the run lock. */
#ifndef PROV_ENGINE_STATE_H
#define PROV_ENGINE_STATE_H

#include "engine/run.h"
#include "engine/workers.h"
#include "report/report.h"

struct run {
	struct arena arena;
	const struct config *config;
	struct run_options options;
	struct inventory *inventory;
	struct project project;
	struct workers workers;
	int64_t forks;           /* of this batch: as many as the open-file limit allows */
	struct vec hosts;        /* those that have a state */
	struct value *constants; /* the variables that describe the run and never change */
	struct value *stats;
	struct value *search_path; /* just the current playbook's directory */
	struct table vars_file_paths;
	struct table included_files, included_maps; /* see included_vars.c */
	const char *local_user;
	struct slice_guard *slice_guard; /* NULL unless there are several slices */
	struct value *unsaved_facts;     /* by host, for the fact cache; or NULL */
	bool uses_fact_cache, has_new_facts;
	const struct vec *plays;      /* of the playbook that is being played */
	struct table owing_playbooks; /* see owed.c */
	uint64_t task_serial;
	bool has_unknown_variables; /* in a plan: a task that was not run may set any */
	bool has_unopened_includes; /* likewise */
	struct table private_paths; /* in a plan: those of tasks with no_log or `diff: false` */
	bool is_stopped;
	struct error stop_reason;
};

/* A host's part in one batch of a play. */
struct host_progress {
	bool is_failing;    /* a failure is propagating through the blocks */
	bool misses_rescue; /* the nearest one, after another host failed a run_once task */
	bool has_ended;
	bool has_left; /* by `meta: end_host` */
	const struct role *leaving_role;
	struct value *notified; /* a map whose keys are names, not yet turned into handlers */
	struct table pending;   /* by a handler's address */
	int pending_count;
	struct table roles;      /* a role's identity to how far it has run */
	struct answers *answers; /* to questions that were asked ahead; or NULL */
	/* In a plan: the same for what only unknown results notify. */
	struct value *maybe_notified;
	struct table doubted;
	bool is_handler_doubted; /* the one that is running */
	bool may_have_ended;     /* by a `meta` whose condition is not known */
	struct table idle;       /* see role_has_idle_dependencies() */
	struct vec debts;        /* the handlers that it is owed: see owed.c */
	uint32_t flush; /* the next one: its section in the upper half, and a count within that */
	struct host_log *log;   /* what it did in this play before --resume; or NULL */
	uint64_t replayed_time; /* when its latest task ran, if that was before --resume; or 0 */
};

/* The maps are NULL while empty. */
struct host_state {
	struct value *facts;             /* as variables: ansible_os_family */
	struct value *bare_facts;        /* as `ansible_facts` has them: os_family */
	struct value *included_vars;     /* from include_vars: a list of maps, the weakest first */
	struct value *own_included_vars; /* the last of them, if no other host shares it */
	struct value *set_vars;          /* from set_fact and register */
	struct report_counts counts;
	bool has_failed, is_unreachable, has_gathered, has_asked_cache;
	bool has_stale_results; /* in a plan: it registered what a tool found before the changes */
	uint64_t record_id;     /* 0 until identity_of_host() */
	struct host_progress progress;
};

/* A play that is being played. */
struct play_run {
	struct run *run;
	struct play *play;
	struct arena *arena; /* lasts for the batch */
	const char *name;
	uint32_t number; /* in the run record, from 1 */
	struct vec hosts, batch;
	/* ansible_play_hosts and the like, or NULL until needed again. */
	struct value *all_names, *live_names, *batch_names;
	struct vec handler_names; /* what each of the play's handlers is notified by */
	struct table handlers_by_name;
	struct table throttled; /* a task's place to how many hosts are in it */
	size_t role_loads;      /* by includes */
	bool is_free, forces_handlers;
	bool is_shared;             /* other slices may have hosts in it */
	double max_fail_percentage; /* negative if there is none */
	bool batch_ended, play_ended, failed_too_many;
};

NEVER_NULL struct host_state *host_state(struct run *run, struct host *host);
void host_progress_reset(struct host_progress *progress);
/* Whether the host takes part in the next task. */
bool host_is_active(const struct host *host);
/* Call it when a host has failed for good or has become unreachable. */
void play_run_clear_host_lists(struct play_run *play_run);

/* Ends the whole run after the tasks that are under way. The first reason stays. */
void run_stop(struct run *run, const struct error *reason);
/* Also true, with a reason, once the run is cancelled. */
bool run_is_stopped(struct run *run);

#endif
