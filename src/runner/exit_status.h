/* prov's exit statuses, which are Ansible's. */
#ifndef PROV_RUNNER_EXIT_STATUS_H
#define PROV_RUNNER_EXIT_STATUS_H

#include "base/error.h"

enum exit_status {
	EXIT_OK = 0,
	EXIT_ERROR = 1,
	EXIT_HOST_FAILED = 2,
	EXIT_USAGE = 2,
	EXIT_CHANGES = 2, /* of a plan, whose every error is EXIT_ERROR */
	EXIT_UNREACHABLE = 4,
	EXIT_INVALID = 4,     /* a file that cannot be parsed */
	EXIT_BAD_OPTIONS = 5, /* an ad hoc run that makes no sense */
	EXIT_INTERRUPTED = 99,
};

/* Reports the error, and returns the status that Ansible gives for its kind. */
enum exit_status exit_with(const struct error *error);

#endif
