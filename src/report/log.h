/* log_path: a copy of what is printed, with a time before each line. It needs report.c's lock. */
#ifndef PROV_REPORT_LOG_H
#define PROV_REPORT_LOG_H

#include "base/error.h"
#include "report/console.h"

bool log_file_open(const char *path, const char *user, struct error *error);
/* Output cut anywhere, with its colours and its live line, which are dropped. */
void log_file_add(enum channel channel, struct str data);
/* False if some of it could not be written. */
bool log_file_close(struct error *error);

#endif
