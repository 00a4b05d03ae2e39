/* A `prov play` in the run record: its start, --resume, and its end. */
#ifndef PROV_RUNNER_RECORDED_RUN_H
#define PROV_RUNNER_RECORDED_RUN_H

#include "runner/session.h"
#include "runner/source.h"

/* Just before the first play. False if nothing is to be played, with the status to exit with. */
bool recorded_run_begin(struct session *session, const struct play_source *source,
                        enum exit_status *status);
/* Whether or not it has begun. After a failure it prints the command that resumes. */
void recorded_run_end(struct session *session, enum exit_status status);

#endif
