/* What is left of a result under no_log: its outcome, and the reason for a failure. */
#ifndef PROV_REPORT_CENSOR_H
#define PROV_REPORT_CENSOR_H

#include "report/report.h"

/* What it points to lives in the arena. */
struct report_result censor_result(struct arena *arena, const struct report_result *result);

#endif
