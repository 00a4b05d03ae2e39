/*
 * A run: playbooks played on an inventory. The caller holds the run lock throughout.
 *
 * Calling order: run_new(), load plays with run_loader(), run_open_fact_cache(), run_plays() for
 * each playbook, run_report_recap(), run_free(). A run borrows its config and its inventory, which
 * must outlive it, and owns all that its loader has loaded.
 */
#ifndef PROV_ENGINE_RUN_H
#define PROV_ENGINE_RUN_H

#include "engine/slice.h"
#include "load/inventory.h"
#include "load/playbook/loader.h"
#include "transport/transport.h"

/* A command's part in the run record. The steps of a plays file share it. */
struct recording {
	bool has_debts; /* the record has owed handlers, of whatever playbook */
	bool forgets_handlers;
	struct resume_log *resumed; /* or NULL */
	uint32_t plays;             /* how many have begun */
};

/* What the command line adds to the config. It must outlive the run. */
struct run_options {
	const struct value *extra_vars; /* a list of maps, weakest first */
	bool check, step;
	bool plan; /* `prov plan`, which implies `check` */
	const char *limit, *start_at_task;
	bool only_lists;    /* hosts, tasks or tags */
	struct login login; /* what a host's variables do not set; only fields without a setting */
	const char *become_password;
	struct slice slice;
	struct recording *recording; /* or NULL */
};

enum run_outcome { RUN_OK, RUN_HOST_FAILED, RUN_HOST_UNREACHABLE, RUN_STOPPED };

struct run;

/* NULL if the config's template plugins cannot be loaded. */
struct run *run_new(const struct config *config, struct inventory *inventory,
                    const struct run_options *options, struct error *error);
void run_free(struct run *run);

/* A loader whose plays this run can play, and which lasts as long. */
struct loader run_loader(struct run *run);
/* For a run that was made before its options had one. */
void run_set_recording(struct run *run, struct recording *recording);
/* From now on, hosts have their cached facts. It also does what --flush-cache asks. */
void run_open_fact_cache(struct run *run);
/* Plays the plays of one playbook. RUN_STOPPED is an error that ends the whole run. */
enum run_outcome run_plays(struct run *run, const struct vec *plays, struct error *error);
void run_report_recap(struct run *run, int exit_status);
/* Appends the names of those that have failed or are unreachable. */
void run_failed_hosts(const struct run *run, struct vec *names);
bool run_has_extra_var(const struct run *run, const struct value *name);
/* Whether --start-at-task has yet to meet its task. */
bool run_awaits_start(const struct run *run);
/* What set_stats has set: a map from a host's name, or RUN_STATS, to a map. */
const struct value *run_stats(const struct run *run);

/* Makes the play's directory the one whose group_vars and host_vars count. */
void run_enter_play(struct run *run, const struct play *play);
/* Appends the play's hosts, of all slices, in its order. */
bool run_play_hosts(struct run *run, const struct play *play, struct vec *hosts,
                    struct error *error);
/* A new list of the tags that reach a task, or NULL. */
struct value *run_task_tags(struct run *run, const struct task *task, struct error *error);
/* Warns of names in --tags and --skip-tags that no task has. Call it before and after playing. */
void run_check_tags(const struct run *run, bool has_played);
/* Whether --tags and --skip-tags let a task with these tags run. */
bool run_selects_tags(const struct run *run, const struct value *tags);

#endif
