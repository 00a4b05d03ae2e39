/* A result's values after "=>", as callback_result_format asks: JSON or YAML. */
#ifndef PROV_REPORT_VALUES_H
#define PROV_REPORT_VALUES_H

#include "report/console.h"
#include "report/report.h"

/* `indented` is what JSON would be without callback_format_pretty. The last line is left open. */
void values_show(struct page *page, const struct value *values, const struct result_style *style,
                 bool indented);

#endif
