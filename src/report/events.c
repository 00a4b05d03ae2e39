/* A run as JSON, one event on each line. docs/output.md has the schema. */
#include "base/digest.h"
#include "base/json.h"
#include "base/path.h"
#include "report/changes.h"
#include "report/failure.h"
#include "report/profile.h"
#include "report/safe.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

/* With these in each event, logs can be told apart however they were mixed, and gaps show. */
static struct {
	char slice[32], attempt[32]; /* empty outside a slice */
	int64_t sequence;
} tag;

static struct value *timestamp(void)
{
	struct timespec now;
	struct tm utc;
	char seconds[32];
	clock_gettime(CLOCK_REALTIME, &now);
	strftime(seconds, sizeof seconds, "%FT%T", gmtime_r(&now.tv_sec, &utc));
	return value_printf("%s.%03ldZ", seconds, now.tv_nsec / 1000000);
}

static struct value *new_event(const char *name)
{
	struct value *event = value_map();
	map_set(event, "event", value_cstring(name));
	map_set(event, "time", timestamp());
	if (tag.slice[0]) {
		map_set(event, "slice", value_cstring(tag.slice));
		map_set(event, "attempt", value_cstring(tag.attempt));
		map_set(event, "sequence", value_int(++tag.sequence));
	}
	return event;
}

static void (*event_listener)(const struct value *event);
static bool is_silent;

void events_listen(void (*listener)(const struct value *event), bool prints)
{
	event_listener = listener;
	is_silent = listener && !prints;
}

static void send_so_far(struct buf *text, void *page)
{
	(void)text;
	page_send(page);
}

static void send_event(struct value *event)
{
	struct page page = { CHANNEL_OUT };
	if (event_listener)
		event_listener(event);
	if (!is_silent) {
		json_write(&page.text, event,
		           &(struct json_style){ .drain = send_so_far, .state = &page });
		buf_add_char(&page.text, '\n');
		page_send(&page);
	}
	value_release(event);
}

/* Only what comes from users and hosts is masked, so that no secret can garble the schema. */
static struct value *masked(struct str text)
{
	struct buf safe = { 0 };
	safe_mask(&safe, text);
	struct value *value = value_string(buf_str(&safe));
	buf_free(&safe);
	return value;
}

static void set_text(struct value *map, const char *key, const char *text)
{
	map_set(map, key, text ? masked(str_c(text)) : value_null());
}

static void set_place(struct value *map, struct loc loc)
{
	set_text(map, "file", loc.file ? path_on_caller(loc.file) : NULL);
	map_set(map, "line", loc.line ? value_int(loc.line) : value_null());
	map_set(map, "column", loc.column ? value_int(loc.column) : value_null());
}

static void set_problem(struct value *map, struct str message, const char *hint, struct loc loc)
{
	map_set(map, "message", masked(message));
	set_text(map, "hint", hint && *hint ? hint : NULL);
	set_place(map, loc);
}

static struct value *task_event(const char *name, const struct report_task *task, const char *host)
{
	struct value *event = new_event(name);
	set_text(event, "task", task->name);
	map_set(event, "task_id", value_int((int64_t)task->serial));
	if (host)
		set_text(event, "host", host);
	return event;
}

static void send_slice(const struct report_slice *slice)
{
	uint64_t random;
	random_fill(&random, sizeof random);
	snprintf(tag.attempt, sizeof tag.attempt, "%016" PRIx64, random);
	snprintf(tag.slice, sizeof tag.slice, "%u/%u", slice->index, slice->count);
	struct value *event = new_event("slice_start");
	map_set(event, "hosts", value_int((int64_t)slice->hosts));
	map_set(event, "all_hosts", value_int((int64_t)slice->all_hosts));
	map_set(event, "playbooks", value_cstring(slice->playbooks));
	map_set(event, "inventory", value_cstring(slice->inventory));
	map_set(event, "flags", value_cstring(slice->flags));
	send_event(event);
}

static void send_slice_end(int status)
{
	struct value *event = new_event("slice_end");
	map_set(event, "exit_status", value_int(status));
	send_event(event);
}

static void send_replay(const struct value *event)
{
	send_event(safe_value(event));
}

static void send_merged(size_t merged, size_t count, int status)
{
	struct value *event = new_event("report");
	map_set(event, "slices", value_int((int64_t)count));
	map_set(event, "merged", value_int((int64_t)merged));
	map_set(event, "exit_status", value_int(status));
	send_event(event);
}

static void send_play(const char *name, struct loc loc, bool check_mode)
{
	struct value *event = new_event("play");
	set_text(event, "play", name);
	set_place(event, loc);
	map_set(event, "check_mode", value_bool(check_mode));
	send_event(event);
}

static void send_task(const struct report_task *task)
{
	struct value *event = task_event("task", task, NULL);
	map_set(event, "module", value_cstring(task->module));
	set_place(event, task->loc);
	map_set(event, "handler", value_bool(task->is_handler));
	map_set(event, "check_mode", value_bool(task->check_mode));
	send_event(event);
}

static void send_output(const struct report_task *task, const char *host, bool is_stderr,
                        struct str line)
{
	struct value *event = task_event("output", task, host);
	map_set(event, "stream", value_cstring(is_stderr ? "stderr" : "stdout"));
	map_set(event, "text", masked(line));
	send_event(event);
}

static void send_progress(const struct report_task *task, const char *host, const char *message)
{
	struct value *event = task_event("progress", task, host);
	set_text(event, "message", message);
	send_event(event);
}

static void send_retry(const struct report_task *task, const char *host, int64_t retries_left)
{
	struct value *event = task_event("retry", task, host);
	map_set(event, "retries_left", value_int(retries_left));
	send_event(event);
}

static struct value *describe_failure(struct arena *arena, const struct report_result *result)
{
	if (result->outcome < OUTCOME_FAILED)
		return value_null();
	struct value *failure = value_map();
	set_problem(failure, failure_reason(arena, result),
	            result->error ? result->error->hint : NULL, failure_place(result));
	return failure;
}

/* Its diff is still whole, so that the changes could be worked out. */
static struct value *shown_result(const struct value *result)
{
	struct arena arena = { 0 };
	struct value *shown = value_in(&arena, value_copy(result));
	const struct value *diff = safe_own_value(&arena, map_get(result, "diff"));

	if (diff)
		map_set(shown, "diff", value_retain(diff));
	shown = safe_value(shown);
	arena_free(&arena);
	return shown;
}

static void send_result(const struct report_result *result)
{
	static const char *const statuses[] = {
		[OUTCOME_OK] = "ok",
		[OUTCOME_CHANGED] = "changed",
		[OUTCOME_SKIPPED] = "skipped",
		[OUTCOME_FAILED] = "failed",
		[OUTCOME_UNREACHABLE] = "unreachable",
	};
	struct arena arena = { 0 };
	struct value *event =
		task_event(result->item ? "item" : "result", result->task, result->host);
	map_set(event, "module", value_cstring(result->task->module));
	set_text(event, "delegate", result->delegate);
	if (result->item)
		map_set(event, "item", safe_value(result->item));
	map_set(event, "status", value_cstring(statuses[result->outcome]));
	map_set(event, "ignored", value_bool(result->ignored && result->outcome >= OUTCOME_FAILED));
	map_set(event, "fatal", value_bool(result->is_fatal));
	map_set(event, "round_trips", value_int(result->round_trips));
	map_set(event, "milliseconds", value_int(result->milliseconds));
	map_set(event, "error", describe_failure(&arena, result));
	struct buf *changes = arena_buf(&arena);
	changes_describe(changes, result);
	map_set(event, "diff", changes->len ? masked(buf_str(changes)) : value_null());
	map_set(event, "result", shown_result(result->result));
	send_event(event);
	arena_free(&arena);
}

static void send_included(const char *what, const struct vec *hosts, const struct value *item)
{
	struct value *event = new_event("include"), *names = value_list();
	VEC_EACH (const char, host, hosts)
		list_push(names, masked(str_c(host)));
	set_text(event, "included", what);
	map_set(event, "hosts", names);
	map_set(event, "item", safe_value(item));
	send_event(event);
}

static void send_no_hosts_matched(void)
{
	send_event(new_event("no_hosts_matched"));
}

static void send_no_hosts_left(void)
{
	send_event(new_event("no_hosts_left"));
}

static void send_retry_file(const char *path)
{
	struct value *event = new_event("retry_file");
	set_text(event, "file", path);
	send_event(event);
}

static struct value *describe_counts(const struct report_counts *counts)
{
	struct value *map = value_map();
	map_set(map, "ok", value_int(counts->ok));
	map_set(map, "changed", value_int(counts->changed));
	map_set(map, "unreachable", value_int(counts->unreachable));
	map_set(map, "failed", value_int(counts->failed));
	map_set(map, "skipped", value_int(counts->skipped));
	map_set(map, "rescued", value_int(counts->rescued));
	map_set(map, "ignored", value_int(counts->ignored));
	return map;
}

static void send_recap(const struct report_counts *counts, size_t count, const struct value *custom,
                       int status)
{
	struct value *event = new_event("recap"), *hosts = value_map();
	for (size_t i = 0; i < count; i++)
		map_set_key(hosts, masked(str_c(counts[i].host)), describe_counts(&counts[i]));
	map_set(event, "hosts", hosts);
	map_set(event, "custom", safe_value(custom));
	map_set(event, "exit_status", value_int(status));
	send_event(event);
}

static void send_profile(struct timing *const *slowest, size_t count)
{
	struct value *event = new_event("profile"), *tasks = value_list();
	for (size_t i = 0; i < count; i++) {
		struct value *task = value_map();
		set_text(task, "task", slowest[i]->task);
		map_set(task, "task_id", value_int((int64_t)slowest[i]->serial));
		set_text(task, "host", slowest[i]->host);
		set_place(task, slowest[i]->loc);
		map_set(task, "round_trips", value_int(slowest[i]->round_trips));
		map_set(task, "milliseconds", value_int(slowest[i]->milliseconds));
		list_push(tasks, task);
	}
	map_set(event, "tasks", tasks);
	send_event(event);
}

void events_describe_problem(struct value *map, const struct error *problem)
{
	set_problem(map, str_c(problem->message), problem->hint, problem->loc);
}

/* Standard error is still for the person who watches. */
static void send_problem(const struct error *problem, enum severity severity)
{
	static const char *const names[] = {
		[SEVERITY_ERROR] = "error",
		[SEVERITY_WARNING] = "warning",
		[SEVERITY_DEPRECATION] = "deprecation",
		[SEVERITY_NOTE] = "note",
	};
	struct value *event = new_event(names[severity]);
	events_describe_problem(event, problem);
	send_event(event);
	text_format.problem(problem, severity);
}

const struct format json_format = {
	.slice = send_slice,
	.slice_end = send_slice_end,
	.replay = send_replay,
	.merged = send_merged,
	.play = send_play,
	.task = send_task,
	.output = send_output,
	.progress = send_progress,
	.retry = send_retry,
	.result = send_result,
	.included = send_included,
	.no_hosts_matched = send_no_hosts_matched,
	.no_hosts_left = send_no_hosts_left,
	.retry_file = send_retry_file,
	.recap = send_recap,
	.profile = send_profile,
	.problem = send_problem,
};
