/* The two forms of a run's output: text for people, and JSON lines. */
#ifndef PROV_REPORT_FORMAT_H
#define PROV_REPORT_FORMAT_H

#include "report/report.h"

enum severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_DEPRECATION, SEVERITY_NOTE };

struct timing;

/* Most are as in report.h. A result under no_log has been censored. Headers, progress, the recap
 * and what concerns slices may be NULL. */
struct format {
	void (*start)(const struct report_options *options); /* may be NULL */
	void (*slice)(const struct report_slice *slice);
	void (*slice_end)(int status);
	void (*replay)(const struct value *event);
	void (*merged)(size_t merged, size_t count, int status);
	void (*play)(const char *name, struct loc loc, bool check_mode);
	void (*task)(const struct report_task *task);
	void (*output)(const struct report_task *task, const char *host, bool is_stderr,
	               struct str line);
	void (*progress)(const struct report_task *task, const char *host, const char *message);
	void (*retry)(const struct report_task *task, const char *host, int64_t retries_left);
	void (*result)(const struct report_result *result);
	void (*included)(const char *what, const struct vec *hosts, const struct value *item);
	void (*no_hosts_matched)(void);
	void (*no_hosts_left)(void);
	void (*retry_file)(const char *path);
	void (*recap)(const struct report_counts *counts, size_t count, const struct value *custom,
	              int status);
	void (*profile)(struct timing *const *slowest, size_t count);
	void (*problem)(const struct error *problem, enum severity severity);
};

extern const struct format text_format, json_format;

/* Has json_format hand its events to `listener`, which may be NULL, and perhaps not print them. */
void events_listen(void (*listener)(const struct value *event), bool prints);
/* Sets the message, hint and place in a map, masked, as an event has them. */
void events_describe_problem(struct value *map, const struct error *problem);

#endif
