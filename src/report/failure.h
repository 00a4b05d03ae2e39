/* A task's failure, laid out for people. */
#ifndef PROV_REPORT_FAILURE_H
#define PROV_REPORT_FAILURE_H

#include "report/console.h"
#include "report/report.h"

/* Why the task failed. The text lives in the arena or in the result. */
struct str failure_reason(struct arena *arena, const struct report_result *result);
/* Where the fault lies: the error's own place, or else the task's. */
struct loc failure_place(const struct report_result *result);
/* The `cmd` of a result as one masked line, in the arena. */
const struct value *failure_command(struct arena *arena, const struct value *command);
/* Ends the current line with the reason. The place, the hint and what the module returned follow.
 */
void failure_add(struct page *page, const struct report_result *result, int verbosity);

#endif
