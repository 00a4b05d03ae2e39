/* The checks before a run, and how they are told. */
#ifndef PROV_CLI_FINDINGS_H
#define PROV_CLI_FINDINGS_H

#include "cli/options.h"
#include "load/playbook/loader.h"
#include "load/playbook/review.h"

/*
 * Reports what the loader refused as errors, and the review's findings: those that are certain
 * as errors if `is_strict`, the rest as warnings. Returns the status of the first error.
 */
enum exit_status findings_report(const struct loader *loader, struct review *review,
                                 bool is_strict);

#endif
