/*
 * One run, with the config, inventory and memory that it needs.
 *
 * Calling order: fill in all above `inventory`, session_start(), load plays with run_loader(),
 * session_play(), session_close(). A session that was zeroed may be closed at any point.
 */
#ifndef PROV_RUNNER_SESSION_H
#define PROV_RUNNER_SESSION_H

#include "engine/run.h"
#include "report/report.h"
#include "runner/exit_status.h"
#include "runner/slicing.h"

/* What the command line says beyond the config and the run's options. Absent text is NULL. */
struct command_line {
	const char *limit, *junit;
	const struct value *extra_vars; /* each -e as it was written */
	/* Whether these flags were given, since they beat a plays file's settings. */
	bool has_inventory, has_tags, has_forks, has_become_method, has_become_user;
	bool has_user, has_private_key, has_timeout, has_wait;
	bool list_hosts, list_tasks, list_tags, syntax_check;
	bool resume, forget_handlers;
	const char *remote, *remote_dir, *remote_prov;
	const struct value *remote_env;
};

struct session {
	struct arena arena;
	struct config config;
	struct run_options options;
	struct report_options report; /* as last given to report_start() */
	struct command_line flags;
	struct inventory *inventory;
	struct run *run;
	struct slicing slicing;
	bool was_played_remotely; /* a bastion has run the command to its end */
	struct error error;
};

/*
 * Loads the inventory, applies flags.limit and makes the run. The run lock is then held until the
 * session is closed, so only one can be started at a time.
 */
bool session_start(struct session *session);
/* Plays each `struct vec` of plays until one has a failure, then prints the recap. */
enum exit_status session_play(struct session *session, const struct vec *playbooks);
void session_close(struct session *session);

#endif
