/* The checks before a run, and how they are reported. */
#ifndef PROV_RUNNER_FINDINGS_H
#define PROV_RUNNER_FINDINGS_H

#include "load/playbook/validate.h"
#include "runner/session.h"

/* True for what --slice refuses and, if `is_strict`, for what is certain. Others are warnings. */
bool findings_is_error(const struct finding *finding, bool is_strict);
/* Reports what the loader refused and validation found. Returns the status of the first error. */
enum exit_status findings_report(const struct loader *loader, struct validation *validation,
                                 bool is_strict);
/* The last line of `prov validate`. */
void findings_report_none(const struct validation *validation, size_t play_count);

/*
 * validate_plays(), and the rules of load/mistakes if the validation is thorough. With
 * `checks_hosts`, also whether the plays have hosts, and the templates in those hosts' variables.
 */
void findings_validate(struct session *session, struct validation *validation,
                       const struct loader *loader, const struct vec *plays, bool checks_hosts);

#endif
