/* The end of a plan. */
#ifndef PROV_REPORT_PLAN_PLAN_H
#define PROV_REPORT_PLAN_PLAN_H

#include "report/report.h"

/* Prints the document from summary_take(). */
void plan_show(const struct value *document, const struct plan_layout *layout);

#endif
