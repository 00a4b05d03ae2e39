/* A run as a JUnit report: a test case for each task on each host. It needs report.c's lock. */
#ifndef PROV_REPORT_JUNIT_H
#define PROV_REPORT_JUNIT_H

#include "report/report.h"

/* The options' strings must last until junit_finish(). */
void junit_start(const struct junit_options *given);
void junit_play(const char *name);
/* A task's whole result. Its short secrets are masked, and under no_log it has been censored. */
void junit_result(const struct report_result *result);
/* One that belongs to no task. */
void junit_error(const struct error *error);
/* Appends the document, and forgets the cases. */
void junit_finish(struct buf *out, int status);

#endif
