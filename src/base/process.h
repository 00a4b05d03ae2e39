/* Running a program on the controller to its end: inventory scripts, password scripts, lookups. */
#ifndef PROV_BASE_PROCESS_H
#define PROV_BASE_PROCESS_H

#include "base/buf.h"
#include "base/error.h"

struct process {
	const char *const *argv; /* ends in NULL; argv[0] is searched on PATH */
	const char *directory;   /* or NULL */
	struct buf *out, *err;   /* collect these streams; NULL leaves one prov's own */
	bool inherit_stdin;      /* otherwise /dev/null */
};

/* False only if it could not run to its end. *status is negative for death by a signal. */
bool process_run(const struct process *process, int *status, struct error *error);

#endif
