/* What a plan says about one result. The fields are those of docs/plan.md. */
#ifndef PROV_REPORT_PLAN_ENTRY_H
#define PROV_REPORT_PLAN_ENTRY_H

#include "report/report.h"

enum plan_section { PLAN_CHANGES, PLAN_HANDLERS, PLAN_UNKNOWN, PLAN_FAILURES, PLAN_UNLISTED };

/* Its key in the document. */
const char *plan_section_key(enum plan_section section);
enum plan_section entry_section(const struct report_result *result);

/* New maps. Results of one task and item have the same subject, but may differ in content. */
NEVER_NULL struct value *entry_subject(const struct report_result *result);
NEVER_NULL struct value *entry_content(const struct report_result *result);
NEVER_NULL struct value *entry_of_error(const struct error *error);
/* Copies the fields of such a map, without the secrets that have become known since. */
void entry_add_masked(struct value *entry, const struct value *fields);

#endif
