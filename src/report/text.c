/* A run as text. Scripts read these lines, so they are Ansible's. */
#include "report/text.h"

#include "base/utf8.h"
#include "report/changes.h"
#include "report/failure.h"
#include "report/place.h"
#include "report/profile.h"
#include "report/replay.h"
#include "report/safe.h"
#include "report/values.h"

#include <inttypes.h>

enum { BANNER_WIDTH = 80, RECAP_NAME_WIDTH = 26 };

static struct report_options options;
static bool has_header;
static uint64_t header_serial;

static void start(const struct report_options *given)
{
	options = *given;
}

static void pad(struct buf *out, char filler, size_t used, size_t width)
{
	for (; used < width; used++)
		buf_add_char(out, filler);
}

/* `name` may be NULL. */
static void add_banner(struct page *page, const char *title, const char *name, bool check_mode)
{
	buf_add_char(&page->text, '\n');
	page_color(page, COLOR_BOLD);
	size_t from = page->text.len;
	buf_add_c(&page->text, title);
	if (name) {
		buf_add_c(&page->text, " [");
		safe_add(&page->text, str_trim_right(str_c(name), " \n"));
		buf_add_char(&page->text, ']');
	}
	if (check_mode && console_is_terminal(CHANNEL_OUT))
		buf_add_c(&page->text, " [CHECK MODE]");
	size_t used = utf8_length(str_from(buf_str(&page->text), from));
	page_color(page, COLOR_FAINT);
	buf_add_c(&page->text, " ***");
	size_t columns = console_is_terminal(CHANNEL_OUT) ? console_columns() : BANNER_WIDTH;
	pad(&page->text, '*', used + 4, columns < BANNER_WIDTH ? columns : BANNER_WIDTH);
	page_end_line(page);
	has_header = false;
}

/* A page for lines about `task`, which starts with its header unless that was the last one. */
static struct page task_page(const struct report_task *task)
{
	struct page page = { CHANNEL_OUT };
	if (has_header && header_serial == task->serial)
		return page;
	add_banner(&page, task->is_handler ? "RUNNING HANDLER" : "TASK", task->name,
	           task->check_mode);
	if (options.verbosity >= 2 && task->loc.file) {
		page_color(&page, COLOR_FAINT);
		buf_add_c(&page.text, "task path: ");
		place_add_name(&page.text, (struct loc){ task->loc.file, task->loc.line });
		page_end_line(&page);
	}
	has_header = true;
	header_serial = task->serial;
	return page;
}

static void send_line(struct page *page)
{
	page_end_line(page);
	page_send(page);
}

static void show_slice(const struct report_slice *slice)
{
	struct page page = { CHANNEL_OUT };
	if (!slice->inventory)
		return;
	buf_printf(&page.text, "Slice %u/%u ", slice->index, slice->count);
	if (slice->hosts)
		buf_printf(&page.text, "has %zu", slice->hosts);
	else
		buf_add_c(&page.text, "is empty: it has none");
	buf_printf(&page.text, " of %zu host%s", slice->all_hosts,
	           slice->all_hosts == 1 ? "" : "s");
	send_line(&page);
}

static void show_merged(size_t merged, size_t count, int status)
{
	struct page page = { CHANNEL_OUT };
	page_color(&page, status ? COLOR_RED : COLOR_GREEN);
	buf_printf(&page.text, "%zu of %zu slices merged: exit status %d", merged, count, status);
	send_line(&page);
}

static void show_play(const char *name, struct loc loc, bool check_mode)
{
	(void)loc;
	struct page page = { CHANNEL_OUT };
	add_banner(&page, "PLAY", name && *name ? name : NULL, check_mode);
	page_send(&page);
}

/* Where results may be hidden, the header waits for one that is not. */
static void show_task(const struct report_task *task)
{
	if (options.hide_ok || options.hide_skipped)
		return;
	struct page page = task_page(task);
	page_send(&page);
}

void text_add_tagged(struct page *page, const char *host, char mark, struct str line)
{
	page_color(page, COLOR_FAINT);
	buf_add_char(&page->text, '[');
	safe_add_c(&page->text, host);
	buf_printf(&page->text, "] %c ", mark);
	page_color(page, COLOR_NONE);
	safe_add_output(&page->text, line);
	page_end_line(page);
}

static void show_tagged(const struct report_task *task, const char *host, char mark,
                        struct str line)
{
	struct page page = task_page(task);
	text_add_tagged(&page, host, mark, line);
	page_send(&page);
}

static void show_output(const struct report_task *task, const char *host, bool is_stderr,
                        struct str line)
{
	show_tagged(task, host, is_stderr ? '!' : '|', line);
}

/* A terminal has it on the live line. */
static void show_progress(const struct report_task *task, const char *host, const char *message)
{
	if (!console_is_terminal(CHANNEL_OUT))
		show_tagged(task, host, '~', str_c(message));
}

static void show_retry(const struct report_task *task, const char *host, int64_t retries_left)
{
	struct page page = task_page(task);
	page_color(&page, COLOR_FAINT);
	buf_add_c(&page.text, "FAILED - RETRYING: [");
	safe_add_c(&page.text, host);
	buf_add_c(&page.text, "]: ");
	safe_add_c(&page.text, task->name);
	buf_printf(&page.text, " (%" PRId64 " retries left).", retries_left);
	send_line(&page);
}

enum color text_diff_color(struct str line)
{
	return str_has_prefix(line, "+")    ? COLOR_GREEN
	       : str_has_prefix(line, "-")  ? COLOR_RED
	       : str_has_prefix(line, "@@") ? COLOR_CYAN
	                                    : COLOR_NONE;
}

static bool is_of_unified_diff(struct str line)
{
	return str_trim_left(line, "+-@ \\").len < line.len || str_has_prefix(line, "diff ");
}

void text_add_changes(struct page *page, const struct report_result *result)
{
	struct buf changes = { 0 };
	changes_describe(&changes, result);
	struct str rest = buf_str(&changes);
	for (struct str line; str_next_field(&rest, '\n', &line);) {
		page_color(page, text_diff_color(line));
		/* What a tool printed must not pass for one of prov's lines. */
		if (line.len && !is_of_unified_diff(line))
			buf_add_c(&page->text, "  ");
		safe_add(&page->text, line);
		page_end_line(page);
	}
	if (changes.len)
		page_end_line(page);
	buf_free(&changes);
}

static void add_host(struct buf *out, const char *word, const struct report_result *result)
{
	buf_add_c(out, word);
	buf_add_c(out, ": [");
	safe_add_c(out, result->host);
	if (result->delegate && !str_is(str_c(result->delegate), result->host)) {
		buf_add_c(out, " -> ");
		safe_add_c(out, result->delegate);
	}
	buf_add_char(out, ']');
}

static void add_item(struct buf *out, const char *before, const struct value *item)
{
	if (!item)
		return;
	buf_add_c(out, before);
	buf_add_c(out, "(item=");
	safe_add_label(out, item);
	buf_add_char(out, ')');
}

struct value *text_shown_values(const struct report_result *result)
{
	const char *module = result->task->module;
	bool is_debug = str_is(str_c(module), "debug") || str_has_suffix(str_c(module), ".debug");
	struct value *shown = value_map();
	MAP_EACH (entry, result->result) {
		struct str key = value_str(entry->key);
		if (str_in_words(key, "deprecations,diff,failed,invocation,skipped,warnings") ||
		    str_has_prefix(key, "_ansible") ||
		    (is_debug && str_in_words(key, "ansible_index_var,ansible_loop_var,changed")))
			continue;
		map_set_key(shown, value_retain(entry->key), value_retain(entry->value));
	}
	static const char *const loop_keys[] = { "ansible_loop_var", "ansible_index_var" };
	if (is_debug && map_len(shown) > 1)
		map_remove(shown, STR("ansible_loop"));
	for (size_t i = COUNT_OF(loop_keys); is_debug && i-- > 0 && map_len(shown) > 1;)
		map_remove(shown, value_str(map_get(result->result, loop_keys[i])));
	return shown;
}

static void add_success(struct page *page, const struct report_result *result)
{
	static const struct {
		const char *word;
		enum color color;
	} styles[] = {
		[OUTCOME_OK] = { "ok", COLOR_GREEN },
		[OUTCOME_CHANGED] = { "changed", COLOR_YELLOW },
		[OUTCOME_SKIPPED] = { "skipping", COLOR_CYAN },
	};
	text_add_changes(page, result);
	page_color(page, styles[result->outcome].color);
	add_host(&page->text, styles[result->outcome].word, result);
	add_item(&page->text, " => ", result->item);
	bool is_asked_for = result->shows_result && result->outcome != OUTCOME_SKIPPED;
	if (!result->is_loop_total && (is_asked_for || options.verbosity > 0)) {
		struct value *shown = text_shown_values(result);
		buf_add_c(&page->text, " => ");
		values_show(page, shown, &options.result_style,
		            is_asked_for || options.verbosity >= 3);
		value_release(shown);
	}
	page_end_line(page);
}

static void add_failure(struct page *page, const struct report_result *result)
{
	if (!result->is_loop_total) {
		page_color(page, COLOR_RED);
		add_host(&page->text, result->item ? "failed" : "fatal", result);
		add_item(&page->text, " ", result->item);
		if (!result->item)
			buf_add_c(&page->text, result->outcome == OUTCOME_FAILED
			                               ? ": FAILED!"
			                               : ": UNREACHABLE!");
		buf_add_c(&page->text, " => ");
		failure_add(page, result, options.verbosity);
	}
	if (result->ignored && !result->item) {
		page_color(page, COLOR_CYAN);
		buf_add_c(&page->text, "...ignoring");
		page_end_line(page);
	}
}

static bool is_hidden(const struct report_result *result)
{
	switch (result->outcome) {
	case OUTCOME_OK:
		return options.hide_ok || result->is_loop_total;
	case OUTCOME_SKIPPED:
		return options.hide_skipped;
	case OUTCOME_CHANGED:
		return result->is_loop_total;
	default:
		return result->is_loop_total && !result->ignored;
	}
}

static void show_result(const struct report_result *result)
{
	if (is_hidden(result))
		return;
	struct page page = task_page(result->task);
	if (result->outcome >= OUTCOME_FAILED)
		add_failure(&page, result);
	else
		add_success(&page, result);
	page_send(&page);
}

static void show_included(const char *what, const struct vec *hosts, const struct value *item)
{
	struct page page = { CHANNEL_OUT };
	page_color(&page, COLOR_CYAN);
	buf_add_c(&page.text, "included: ");
	safe_add_c(&page.text, what);
	for (size_t i = 0; i < hosts->len; i++) {
		buf_add_c(&page.text, i ? ", " : " for ");
		safe_add_c(&page.text, hosts->items[i]);
	}
	add_item(&page.text, " => ", item);
	send_line(&page);
}

static void show_no_hosts_matched(void)
{
	struct page page = { CHANNEL_OUT };
	page_color(&page, COLOR_CYAN);
	buf_add_c(&page.text, "skipping: no hosts matched");
	send_line(&page);
}

static void show_no_hosts_left(void)
{
	struct page page = { CHANNEL_OUT };
	add_banner(&page, "NO MORE HOSTS LEFT", NULL, false);
	page_send(&page);
}

static void show_retry_file(const char *path)
{
	struct page page = { CHANNEL_OUT };
	buf_add_c(&page.text, "\tto retry, use: --limit @");
	safe_add_c(&page.text, path);
	send_line(&page);
}

static void add_count(struct page *page, const char *name, unsigned count, enum color color)
{
	page_color(page, count ? color : COLOR_NONE);
	buf_printf(&page->text, " %s=%-4u", name, count);
}

static void add_counts(struct page *page, const struct report_counts *counts)
{
	page_color(page, counts->failed || counts->unreachable ? COLOR_RED
	                 : counts->changed                     ? COLOR_YELLOW
	                                                       : COLOR_GREEN);
	size_t from = page->text.len;
	safe_add_c(&page->text, counts->host);
	pad(&page->text, ' ', utf8_length(str_from(buf_str(&page->text), from)), RECAP_NAME_WIDTH);
	page_color(page, COLOR_NONE);
	buf_add_c(&page->text, " :");
	add_count(page, "ok", counts->ok, COLOR_GREEN);
	add_count(page, "changed", counts->changed, COLOR_YELLOW);
	add_count(page, "unreachable", counts->unreachable, COLOR_RED);
	add_count(page, "failed", counts->failed, COLOR_RED);
	add_count(page, "skipped", counts->skipped, COLOR_CYAN);
	add_count(page, "rescued", counts->rescued, COLOR_GREEN);
	add_count(page, "ignored", counts->ignored, COLOR_PURPLE);
	page_end_line(page);
}

/* `custom` maps each host, and RUN_STATS for the whole run, to what was set. */
static void add_custom(struct page *page, const struct value *custom)
{
	add_banner(page, "CUSTOM STATS:", NULL, false);
	MAP_EACH (entry, custom) {
		buf_add_char(&page->text, '\t');
		if (str_is(value_str(entry->key), RUN_STATS))
			buf_add_c(&page->text, "RUN");
		else
			safe_add_label(&page->text, entry->key);
		buf_add_c(&page->text, ": ");
		safe_show_json(page, entry->value, false);
		page_end_line(page);
	}
}

static void show_recap(const struct report_counts *counts, size_t count, const struct value *custom,
                       int status)
{
	(void)status;
	struct page page = { CHANNEL_OUT };
	add_banner(&page, "PLAY RECAP", NULL, false);
	for (size_t i = 0; i < count; i++)
		add_counts(&page, &counts[i]);
	if (map_len(custom))
		add_custom(&page, custom);
	send_line(&page);
}

static void show_profile(struct timing *const *slowest, size_t count)
{
	struct page page = { CHANNEL_OUT };
	add_banner(&page, "SLOWEST TASKS", NULL, false);
	for (size_t i = 0; i < count; i++) {
		const struct timing *timing = slowest[i];
		buf_printf(&page.text, "%8.3fs  ", (double)timing->milliseconds / 1000);
		safe_add_c(&page.text, timing->task);
		page_color(&page, COLOR_FAINT);
		buf_add_c(&page.text, "  [");
		safe_add_c(&page.text, timing->host);
		buf_printf(&page.text, "] %u round trip%s%s", timing->round_trips,
		           timing->round_trips == 1 ? "" : "s", timing->loc.file ? ", " : "");
		place_add_name(&page.text, timing->loc);
		page_end_line(&page);
	}
	page_send(&page);
}

static void show_problem(const struct error *problem, enum severity severity)
{
	static const char *const labels[] = {
		[SEVERITY_ERROR] = "ERROR",
		[SEVERITY_WARNING] = "WARNING",
		[SEVERITY_DEPRECATION] = "DEPRECATION WARNING",
		[SEVERITY_NOTE] = "NOTE",
	};
	enum color color = severity == SEVERITY_ERROR ? COLOR_RED : COLOR_PURPLE;
	struct page page = { CHANNEL_ERR };
	page_color(&page, color);
	buf_printf(&page.text, "[%s]: ", labels[severity]);
	place_add_message(&page, str_c(problem->message), color);
	place_add(&page, problem->loc, true);
	place_add_hint(&page, problem->hint);
	page_send(&page);
}

const struct format text_format = {
	.start = start,
	.slice = show_slice,
	.replay = replay_as_text,
	.merged = show_merged,
	.play = show_play,
	.task = show_task,
	.output = show_output,
	.progress = show_progress,
	.retry = show_retry,
	.result = show_result,
	.included = show_included,
	.no_hosts_matched = show_no_hosts_matched,
	.no_hosts_left = show_no_hosts_left,
	.retry_file = show_retry_file,
	.recap = show_recap,
	.profile = show_profile,
	.problem = show_problem,
};
