/*
 * Events to text or JSON lines. This layer is the only code that prints, and it masks secrets.
 * Any thread may call it; each event is written whole and flushed. Events are only borrowed.
 */
#ifndef PROV_REPORT_REPORT_H
#define PROV_REPORT_REPORT_H

#include "base/value.h"

/* callback_result_format, and what goes with it. */
struct result_style {
	bool is_yaml, is_pretty;
	int indent;
};

/* Those of Ansible's junit callback. Text that is not set is NULL. */
struct junit_options {
	const char *name; /* of the suite */
	const char *relative_to, *out_of_tree, *prefix;
	bool class_is_file, fail_on_change, fail_on_ignore, omits_setup;
};

struct report_options {
	bool json;
	int verbosity;
	bool stream;  /* print commands' output as it comes */
	bool profile; /* end with the slowest tasks */
	bool show_secrets;
	bool hide_skipped, hide_ok, hide_deprecations;
	bool force_color, no_color;
	struct result_style result_style;
	bool hide_source;        /* name places, but read no file to show them */
	bool is_adhoc, one_line; /* results alone, as the `ansible` command shows them */
	const char *tree;        /* a directory that gets each host's result too; or NULL */
};

enum outcome { OUTCOME_OK, OUTCOME_CHANGED, OUTCOME_SKIPPED, OUTCOME_FAILED, OUTCOME_UNREACHABLE };

struct report_task {
	const char *name; /* with its role: "web : Install" */
	const char *module;
	struct loc loc;
	bool is_handler;
	bool check_mode;
	uint64_t serial; /* tells apart the runs of tasks within one process */
};

struct report_result {
	const struct report_task *task;
	const char *host;
	const char *delegate; /* or NULL */
	enum outcome outcome;
	const struct value *result; /* a map; `diff` and `warnings` in it are shown */
	const struct error *error;  /* why it failed, with the place and hint; or NULL */
	const struct value *item;   /* the label of one item of a loop; or NULL */
	bool is_loop_total;         /* its items have been reported */
	bool shows_result;          /* print the result without -v, as for debug */
	bool shows_diff; /* --diff or the keyword: a module may return a diff without them */
	bool ignored;    /* a failure that the play goes on from */
	bool is_fatal;   /* one that is neither ignored nor rescued */
	bool no_log;
	unsigned round_trips;
	int64_t milliseconds;
	const struct value
		*arguments; /* as rendered, or NULL: no_log keeps them out of the reason */
};

struct report_counts {
	const char *host;
	unsigned ok, changed, unreachable, failed, skipped, rescued, ignored;
};

/* In the map of what set_stats has set, the key for the whole run. The others are hosts. */
#define RUN_STATS "_run"

#define MAX_SLICES 100000

struct report_slice {
	unsigned index, count;
	size_t hosts, all_hosts;
	const char *playbooks, *inventory,
		*flags; /* digests; NULL if an error came before the play */
};

struct plan_layout {
	enum plan_format { PLAN_TEXT, PLAN_JSON, PLAN_MARKDOWN, PLAN_DRIFT } format;
	bool is_full; /* nothing is cut short */
};

/* Also starts to listen for warnings and prompts. May be called again with fuller options. */
void report_start(const struct report_options *given);
/* Of those shown so far, deprecations included. */
size_t report_warning_count(void);
/*
 * Gives `listener`, until this is called with NULL, the JSON events of plays, tasks, results and
 * the recap. It must not call this layer. If it `is_alone`, only warnings and errors are still
 * printed.
 */
void report_listen(void (*listener)(const struct value *event), bool is_alone);
void report_finish(void);
/* Whether output was lost, as on a full disk. A reader that has left does not count. */
bool report_write_failed(void);
/* Whether a loop's total is shown with the results of its items. */
bool report_shows_totals(void);

/*
 * From here on, results are gathered for a plan, and printed only under -v. Unless the plan is
 * text, it has standard output to itself. report_start() must follow.
 */
void report_plan_begin(const struct plan_layout *layout);
/* Prints the plan, unless a bastion has. Returns whether it has changes. */
bool report_plan_end(bool is_complete, bool was_printed);

/* From here on, what is printed or relayed is appended to that file too. `user` may be NULL. */
bool report_open_log(const char *path, const char *user, struct error *error);
/* False if some of it was lost. */
bool report_close_log(struct error *error);
/* Gathers results and errors, masked whatever the options say, until the XML is taken. */
void report_start_junit(const struct junit_options *given);
void report_finish_junit(struct buf *xml, int status);

/* From here on, each JSON event says which slice it belongs to. */
void report_slice(const struct report_slice *slice);
void report_slice_end(int status);

void report_play(const char *name, struct loc loc, bool check_mode);
/* A header. Under the free strategy, a result that belongs to another task repeats its own. */
void report_task(const struct report_task *task);
/* The host has begun the task; the live line shows it until its last result. */
void report_running(const struct report_task *task, const char *host);
/* A piece of a command's output, cut anywhere. Neither this nor the next is for a no_log task. */
void report_output(const struct report_task *task, const char *host, bool is_stderr,
                   struct str data);
/* What a long wait is for. */
void report_progress(const struct report_task *task, const char *host, const char *message);
void report_retry(const struct report_task *task, const char *host, int64_t retries_left);
void report_result(const struct report_result *result);
/* `hosts` holds their names; `item` is a loop's label, or NULL. */
void report_included(const char *what, const struct vec *hosts, const struct value *item);
void report_no_hosts_matched(void);
void report_no_hosts_left(void);
/* The failed hosts are listed there. */
void report_retry_file(const char *path);
/* `counts` is sorted by host. `custom` holds what set_stats set, to be shown; or NULL. */
void report_recap(const struct report_counts *counts, size_t count, const struct value *custom,
                  int status);

/* Shows again a result, an item or an error that a slice has written as JSON. */
void report_replay(const struct value *event);
/* The last line of `prov report`: `merged` of the `count` slices are whole. */
void report_merged(size_t merged, size_t count, int status);

/* On stderr: the message, the place, the source line with a mark under the column, the hint. */
void report_error(const struct error *error);
/* Plain output of a subcommand, on stdout. */
void report_print(const char *format, ...) PRINTF_LIKE(1, 2);
/* A new value with its secrets masked, for report_print() to show in another spelling. */
NEVER_NULL struct value *report_masked(const struct value *value);
/* report_print() without masking, for what the user asked to see, such as `prov vault view`. */
void report_write(struct str data);
/* What another prov has printed, as it is. */
void report_relay(bool is_stderr, struct str data);

#endif
