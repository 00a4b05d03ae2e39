/* All errors and warnings of a command in one document, as `prov validate` writes it. */
#ifndef PROV_REPORT_PROBLEM_LIST_H
#define PROV_REPORT_PROBLEM_LIST_H

#include "report/format.h"

/* From now on, problems are kept as well as shown. Call it before other threads start. */
void problem_list_start(void);
bool problem_list_is_started(void);
/* For report.c, under its lock. */
void problem_list_add(const struct error *problem, enum severity severity);
/* Writes them to standard output, as SARIF or as prov's own JSON. */
void problem_list_finish(bool is_sarif, bool has_passed);

#endif
