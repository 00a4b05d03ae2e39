/* What other layouts of text share with a playbook's. */
#ifndef PROV_REPORT_TEXT_H
#define PROV_REPORT_TEXT_H

#include "report/console.h"
#include "report/report.h"

/* A whole line of a command's output: "[host] | text". */
void text_add_tagged(struct page *page, const char *host, char mark, struct str line);
enum color text_diff_color(struct str line);
/* The result's diff, in colour. */
void text_add_changes(struct page *page, const struct report_result *result);
/* A new map, without what is bookkeeping. Of debug, only what was asked for is left. */
NEVER_NULL struct value *text_shown_values(const struct report_result *result);

#endif
