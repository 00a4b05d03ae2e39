/* The `diff` in a task's result, as text. */
#ifndef PROV_REPORT_CHANGES_H
#define PROV_REPORT_CHANGES_H

#include "report/report.h"

/* The largest text, on either side, that is compared. */
#define CHANGES_MAX_SIZE ((size_t)4 << 20)

/* Appends whole lines, not yet masked; nothing unless the task changed something. */
void changes_describe(struct buf *out, const struct report_result *result);

#endif
