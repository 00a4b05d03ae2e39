/* How long each task took, for --profile. */
#ifndef PROV_REPORT_PROFILE_H
#define PROV_REPORT_PROFILE_H

#include "report/format.h"

/* A task on the host where it was slowest. */
struct timing {
	char *task, *host;
	struct loc loc;
	uint64_t serial;
	int64_t milliseconds;
	unsigned round_trips;
};

void profile_add(const struct report_result *result);
/* Shows the slowest tasks, if any were added, and forgets them all. */
void profile_finish(const struct format *format);

#endif
