/* Gathers a plan's results, so that hosts with the same one share an entry. */
#ifndef PROV_REPORT_PLAN_SUMMARY_H
#define PROV_REPORT_PLAN_SUMMARY_H

#include "report/report.h"

void summary_add_result(const struct report_result *result);
void summary_add_error(const struct error *error);
/* The JSON document of docs/plan.md, masked. All that was added is forgotten. */
NEVER_NULL struct value *summary_take(bool is_complete);

#endif
