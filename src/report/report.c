/* The entry points: they take the lock, track what runs, and hand each event to the format. */
#include "report/report.h"

#include "base/clock.h"
#include "base/convert.h"
#include "base/prompt.h"
#include "base/warning.h"
#include "report/activity.h"
#include "report/adhoc.h"
#include "report/censor.h"
#include "report/junit.h"
#include "report/log.h"
#include "report/place.h"
#include "report/plan/plan.h"
#include "report/plan/summary.h"
#include "report/problem_list.h"
#include "report/profile.h"
#include "report/safe.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum { TICK_NS = 100000000, SECOND_NS = 1000000000, DETAIL_VERBOSITY = 4 };

/* Guards every variable of this directory. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct report_options options;
static const struct format *form = &text_format;
static bool has_live_line, has_listener, is_planning, has_junit;
static struct plan_layout plan_layout;

static pthread_t ticker;
static pthread_cond_t ticker_stop = PTHREAD_COND_INITIALIZER;
static bool is_ticking;

#define LOCKED(statement)                                                                          \
	do {                                                                                       \
		pthread_mutex_lock(&lock);                                                         \
		statement;                                                                         \
		pthread_mutex_unlock(&lock);                                                       \
	} while (0)

/* For the events that a format may leave out. */
#define EMIT(event, ...) (form->event ? form->event(__VA_ARGS__) : (void)0)
/* For those that a listener gets too. */
#define EMIT_TO_ALL(event, ...)                                                                    \
	(EMIT(event, __VA_ARGS__),                                                                 \
	 has_listener && form != &json_format ? json_format.event(__VA_ARGS__) : (void)0)

static void wait_for_tick(void)
{
	struct timespec next;
	clock_gettime(CLOCK_MONOTONIC, &next);
	next.tv_sec += (next.tv_nsec + TICK_NS) / SECOND_NS;
	next.tv_nsec = (next.tv_nsec + TICK_NS) % SECOND_NS;
	pthread_cond_clockwait(&ticker_stop, &lock, CLOCK_MONOTONIC, &next);
}

/* Only this thread draws the live line, so its cost does not grow with the number of events. */
static void *keep_live_line(void *unused)
{
	pthread_mutex_lock(&lock);
	for (; is_ticking; wait_for_tick()) {
		struct buf line = { 0 };
		activity_describe(&line, clock_ms(), console_columns());
		console_show_status(buf_str(&line));
		buf_free(&line);
	}
	console_show_status(STR(""));
	pthread_mutex_unlock(&lock);
	return unused;
}

static size_t warning_count;

static void give_problem(const struct error *problem, enum severity severity)
{
	form->problem(problem, severity);
	problem_list_add(problem, severity);
}

static void on_warning(const struct error *warning, enum warning_kind kind)
{
	static const enum severity severities[] = {
		[WARNING_PLAIN] = SEVERITY_WARNING,
		[WARNING_DEPRECATION] = SEVERITY_DEPRECATION,
		[WARNING_NOTE] = SEVERITY_NOTE,
		[WARNING_DETAIL] = SEVERITY_NOTE,
	};
	struct arena arena = { 0 };
	pthread_mutex_lock(&lock);
	if ((kind != WARNING_DEPRECATION || !options.hide_deprecations) &&
	    (kind != WARNING_NOTE || options.verbosity > 0)) {
		give_problem(safe_own_error(&arena, warning), severities[kind]);
		warning_count += severities[kind] != SEVERITY_NOTE;
	}
	pthread_mutex_unlock(&lock);
	arena_free(&arena);
}

size_t report_warning_count(void)
{
	pthread_mutex_lock(&lock);
	size_t count = warning_count;
	pthread_mutex_unlock(&lock);
	return count;
}

static void on_prompt(bool open)
{
	LOCKED(console_hold(open));
}

bool report_shows_totals(void)
{
	return (form != &text_format && !is_planning) || options.tree || has_listener || has_junit;
}

/* Text without the plays and tasks, but for what a flag asks to see. */
static const struct format *quiet_format(void)
{
	static struct format quiet;

	quiet = (struct format){ .start = text_format.start,
		                 .slice = text_format.slice,
		                 .output = text_format.output,
		                 .profile = text_format.profile,
		                 .problem = text_format.problem };
	return &quiet;
}

void report_start(const struct report_options *given)
{
	signal(SIGPIPE, SIG_IGN);
	pthread_mutex_lock(&lock);
	options = *given;
	form = options.json ? &json_format : options.is_adhoc ? &adhoc_format : &text_format;
	if (is_planning && options.verbosity == 0)
		form = quiet_format();
	console_start(options.force_color, options.no_color);
	safe_show_secrets(options.show_secrets);
	place_hide_source(options.hide_source);
	if (form->start)
		form->start(&options);
	has_live_line = !options.json && console_is_terminal(CHANNEL_OUT);
	pthread_mutex_unlock(&lock);
	warning_listen(on_warning);
	details_enable(given->verbosity >= DETAIL_VERBOSITY);
	prompt_listen(on_prompt);
}

void report_listen(void (*listener)(const struct value *event), bool is_alone)
{
	static struct format problems_only;

	pthread_mutex_lock(&lock);
	has_listener = listener;
	events_listen(listener, options.json);
	if (is_alone && !options.json) {
		problems_only = (struct format){ .problem = text_format.problem };
		form = &problems_only;
		has_live_line = options.stream = options.profile = false;
	}
	pthread_mutex_unlock(&lock);
}

void report_finish(void)
{
	pthread_mutex_lock(&lock);
	bool was_ticking = is_ticking;
	is_ticking = false;
	pthread_cond_signal(&ticker_stop);
	console_hold(false);
	profile_finish(form);
	activity_forget_all();
	place_forget();
	pthread_mutex_unlock(&lock);
	if (was_ticking)
		pthread_join(ticker, NULL);
}

bool report_write_failed(void)
{
	bool failed;
	LOCKED(failed = console_write_failed());
	return failed;
}

void report_plan_begin(const struct plan_layout *layout)
{
	pthread_mutex_lock(&lock);
	is_planning = true;
	plan_layout = *layout;
	console_divert(layout->format != PLAN_TEXT);
	pthread_mutex_unlock(&lock);
}

bool report_plan_end(bool is_complete, bool was_printed)
{
	report_finish();
	pthread_mutex_lock(&lock);
	struct value *document = summary_take(is_complete);
	bool has_changes = value_truthy(map_get(document, "has_changes"));
	is_planning = false;
	console_divert(false);
	if (!was_printed)
		plan_show(document, &plan_layout);
	pthread_mutex_unlock(&lock);
	value_release(document);
	return has_changes;
}

bool report_open_log(const char *path, const char *user, struct error *error)
{
	bool ok;
	LOCKED(ok = log_file_open(path, user ? user : "?", error));
	return ok;
}

bool report_close_log(struct error *error)
{
	bool ok;
	LOCKED(ok = log_file_close(error));
	return ok;
}

void report_start_junit(const struct junit_options *given)
{
	LOCKED(junit_start(given); has_junit = true);
}

void report_finish_junit(struct buf *xml, int status)
{
	LOCKED(junit_finish(xml, status); has_junit = false);
}

void report_slice(const struct report_slice *slice)
{
	LOCKED(EMIT(slice, slice));
}

void report_slice_end(int status)
{
	LOCKED(EMIT(slice_end, status));
}

void report_replay(const struct value *event)
{
	LOCKED(EMIT(replay, event));
}

void report_merged(size_t merged, size_t count, int status)
{
	LOCKED(EMIT(merged, merged, count, status));
}

void report_play(const char *name, struct loc loc, bool check_mode)
{
	LOCKED(EMIT_TO_ALL(play, name, loc, check_mode));
	if (has_junit)
		LOCKED(junit_play(name));
}

void report_task(const struct report_task *task)
{
	LOCKED(EMIT_TO_ALL(task, task));
}

void report_running(const struct report_task *task, const char *host)
{
	pthread_mutex_lock(&lock);
	if (has_live_line) {
		activity_of(task, host);
		if (!is_ticking)
			is_ticking = pthread_create(&ticker, NULL, keep_live_line, NULL) == 0;
	}
	pthread_mutex_unlock(&lock);
}

static void show_output(const struct report_task *task, const char *host, bool is_stderr,
                        struct str line)
{
	struct buf safe = { 0 };
	safe_mask_own(&safe, line);
	if (options.stream)
		form->output(task, host, is_stderr, buf_str(&safe));
	else
		activity_note_output(activity_of(task, host), buf_str(&safe));
	buf_free(&safe);
}

void report_output(const struct report_task *task, const char *host, bool is_stderr,
                   struct str data)
{
	pthread_mutex_lock(&lock);
	if (has_live_line || options.stream) {
		struct activity *activity = activity_of(task, host);
		line_buffer_add(&activity->output[is_stderr], data);
		for (struct str line; line_buffer_next(&activity->output[is_stderr], &line);)
			show_output(task, host, is_stderr, line);
	}
	pthread_mutex_unlock(&lock);
}

/* A command has ended, perhaps without a final newline. */
static void end_output(const struct report_task *task, const char *host, bool ends_task)
{
	struct activity *activity = activity_find(host);
	if (!activity)
		return;
	for (size_t i = 0; i < COUNT_OF(activity->output); i++) {
		struct str rest = line_buffer_rest(&activity->output[i]);
		if (rest.len && options.stream)
			show_output(task, host, i == 1, rest);
		line_buffer_free(&activity->output[i]);
	}
	buf_free(&activity->latest);
	if (ends_task)
		activity_end(activity);
}

void report_progress(const struct report_task *task, const char *host, const char *message)
{
	struct buf safe = { 0 };
	safe_mask_own(&safe, str_c(message));
	pthread_mutex_lock(&lock);
	if (has_live_line)
		activity_note_progress(activity_of(task, host), buf_c(&safe));
	EMIT(progress, task, host, buf_c(&safe));
	pthread_mutex_unlock(&lock);
	buf_free(&safe);
}

void report_retry(const struct report_task *task, const char *host, int64_t retries_left)
{
	pthread_mutex_lock(&lock);
	end_output(task, host, false);
	EMIT(retry, task, host, retries_left);
	pthread_mutex_unlock(&lock);
}

/* Through base/warning.h, so that a thousand hosts give a warning once. */
static void pass_on_warnings(struct arena *arena, const struct value *result)
{
	LIST_EACH (warning, map_get(result, "warnings"))
		warn_at(NO_LOC, "%s", value_text(arena, warning));
	LIST_EACH (deprecation, map_get(result, "deprecations")) {
		const struct value *msg = map_get(deprecation, "msg");
		warn_deprecated(NO_LOC, "%s", value_text(arena, msg ? msg : deprecation));
	}
}

static struct report_result safe_result(struct arena *arena, const struct report_result *result)
{
	struct report_result shown = result->no_log ? censor_result(arena, result) : *result;
	shown.result = safe_own_result(arena, shown.result);
	shown.item = safe_own_value(arena, shown.item);
	shown.error = safe_own_error(arena, shown.error);
	return shown;
}

static void add_to_junit(struct arena *arena, const struct report_result *result)
{
	safe_insist(true);
	struct report_result shown = safe_result(arena, result);
	LOCKED(junit_result(&shown));
	safe_insist(false);
}

void report_result(const struct report_result *result)
{
	struct arena arena = { 0 };
	struct report_result shown = safe_result(&arena, result);
	if (has_junit && !shown.item)
		add_to_junit(&arena, result);
	pass_on_warnings(&arena, shown.result);
	if (options.tree && !shown.item && shown.outcome != OUTCOME_SKIPPED)
		adhoc_save_result(options.tree, &shown);
	pthread_mutex_lock(&lock);
	end_output(shown.task, shown.host, !shown.item);
	EMIT_TO_ALL(result, &shown);
	if (is_planning)
		summary_add_result(&shown);
	if (options.profile && !shown.item)
		profile_add(&shown);
	pthread_mutex_unlock(&lock);
	arena_free(&arena);
}

void report_included(const char *what, const struct vec *hosts, const struct value *item)
{
	pthread_mutex_lock(&lock);
	VEC_EACH (const char, host, hosts) {
		struct activity *activity = activity_find(host);
		if (activity)
			activity_end(activity);
	}
	EMIT(included, what, hosts, item);
	pthread_mutex_unlock(&lock);
}

void report_no_hosts_matched(void)
{
	LOCKED(EMIT_TO_ALL(no_hosts_matched, ));
}

void report_no_hosts_left(void)
{
	LOCKED(EMIT_TO_ALL(no_hosts_left, ));
}

void report_retry_file(const char *path)
{
	LOCKED(EMIT(retry_file, path));
}

void report_recap(const struct report_counts *counts, size_t count, const struct value *custom,
                  int status)
{
	pthread_mutex_lock(&lock);
	activity_forget_all();
	EMIT_TO_ALL(recap, counts, count, custom, status);
	pthread_mutex_unlock(&lock);
}

void report_error(const struct error *error)
{
	pthread_mutex_lock(&lock);
	give_problem(error, SEVERITY_ERROR);
	if (is_planning)
		summary_add_error(error);
	safe_insist(true);
	if (has_junit)
		junit_error(error);
	safe_insist(false);
	pthread_mutex_unlock(&lock);
}

void report_print(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	struct page page = { CHANNEL_OUT };
	pthread_mutex_lock(&lock);
	if (console_is_terminal(CHANNEL_OUT))
		safe_add_lines(&page.text, str_c(text));
	else
		safe_mask(&page.text, str_c(text));
	page_send(&page);
	pthread_mutex_unlock(&lock);
	free(text);
}

struct value *report_masked(const struct value *value)
{
	return safe_value(value);
}

void report_write(struct str data)
{
	LOCKED(console_write(CHANNEL_OUT, data));
}

void report_relay(bool is_stderr, struct str data)
{
	enum channel channel = is_stderr ? CHANNEL_ERR : CHANNEL_OUT;
	LOCKED(console_relay(channel, data); log_file_add(channel, data));
}
