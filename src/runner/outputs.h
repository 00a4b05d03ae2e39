/* What a command that plays writes besides its output: the log, JUnit reports and retry files. */
#ifndef PROV_RUNNER_OUTPUTS_H
#define PROV_RUNNER_OUTPUTS_H

#include "runner/session.h"

/* For --junit, before anything else can fail. It empties an old report, in case prov is killed. */
bool outputs_expect_junit(const char *path, struct error *error);
/* Once, for the session that the command line made. `playbooks` is NULL for an ad hoc run. */
void outputs_start(struct session *session, const struct value *playbooks);
/* After hosts have failed in the playbook at that index. */
void outputs_save_retry_file(struct session *session, size_t playbook);
/* At the end of any command. Returns its status, which is an error if --junit was in vain. */
enum exit_status outputs_finish(enum exit_status status);

#endif
