/* Findings as SARIF 2.1.0, which code scanning services and editors read. */
#ifndef PROV_REPORT_SARIF_H
#define PROV_REPORT_SARIF_H

#include "base/value.h"

/* `findings` are as in problem_list.c, and `rules` maps their rules' names to summaries. */
NEVER_NULL struct value *sarif_document(const struct value *findings, const struct value *rules);

#endif
