/*
 * The run record, on the user's machine. A run only appends to a journal of its own. When it ends,
 * the journal is read into the database of runs and owed handlers. If it was killed, the next prov
 * does that.
 *
 * There is one store in a process, for one thread at a time. If it cannot be used, it warns once
 * and then does nothing.
 */
#ifndef PROV_RECORD_STORE_H
#define PROV_RECORD_STORE_H

#include "base/caller.h"

#define STORE_KILLED (-1) /* in place of an exit status */

/* Each of these three opens the store. `command` is equal for runs that can resume each other. */
void store_begin_run(uint64_t command, const char *playbooks);
/* Continues the command's latest run. If that one succeeded, it only sets *is_finished. */
bool store_resume_run(uint64_t command, bool *is_finished, struct error *error);
/* For a run that adds nothing to the record. */
void store_open_to_read(void);
enum record_state store_state(void);
/* Where it lies, or NULL if it is not open. */
const char *store_directory(void);
/* Returns whether there is a run to resume. */
bool store_close(int status);

/* What a run asks, also from a bastion. The letters are part of that protocol. */
enum store_request {
	STORE_APPEND = 'a',  /* entries */
	STORE_READ = 'r',    /* gives the journal */
	STORE_REPLACE = 'p', /* the same, without what has turned out to be secret */
	STORE_OWED = 'o',    /* a playbook's path; gives its real path, a NUL, and ENTRY_OWEs */
};

/* `answer` may be NULL for the two that give none. */
void store_serve(char request, struct str data, struct buf *answer);

/*
 * A new list of the runs, oldest first; or NULL. Each is a map of id, playbooks, started, ended,
 * status and changed. With an `id`, or -1 for the latest, it has just that run, with its `journal`
 * and what is `owed` from it: a list of maps with host_name and handler.
 */
struct value *store_history(int64_t id, struct error *error);

#endif
