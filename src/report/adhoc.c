/* One module on many hosts, laid out as the `ansible` command does. */
#include "report/adhoc.h"

#include "base/convert.h"
#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "base/warning.h"
#include "report/failure.h"
#include "report/place.h"
#include "report/safe.h"
#include "report/text.h"
#include "report/values.h"

static const struct {
	const char *word;
	enum color color;
} styles[] = {
	[OUTCOME_OK] = { "SUCCESS", COLOR_GREEN },
	[OUTCOME_CHANGED] = { "CHANGED", COLOR_YELLOW },
	[OUTCOME_SKIPPED] = { "SKIPPED", COLOR_CYAN },
	[OUTCOME_FAILED] = { "FAILED", COLOR_RED },
	[OUTCOME_UNREACHABLE] = { "UNREACHABLE", COLOR_RED },
};

static bool is_one_line;
static struct result_style result_style;

static void start(const struct report_options *options)
{
	is_one_line = options->one_line;
	result_style = options->result_style;
	text_format.start(options);
}

/* A command's result is shown as its output. */
static bool is_command(const struct report_result *result)
{
	struct str module = str_c(result->task->module);

	if (!str_take_prefix(&module, "ansible.builtin."))
		str_take_prefix(&module, "ansible.legacy.");
	return str_in_words(module, "command,shell,raw") && map_get(result->result, "rc") &&
	       !map_get(result->result, "ansible_job_id");
}

static struct str field(struct arena *arena, const struct report_result *result, const char *name)
{
	const struct value *value = map_get(result->result, name);

	return value_is_nothing(value)   ? STR("")
	       : value->type == V_STRING ? value->string
	                                 : str_c(value_text(arena, value));
}

static void add_lines(struct page *page, struct arena *arena, struct str text)
{
	struct buf *masked = arena_buf(arena);
	enum color color = page->color;

	safe_mask(masked, text);
	text = buf_str(masked);
	for (struct str line; str_next_line(&text, &line);) {
		page_end_line(page);
		page_color(page, color);
		safe_add_output(&page->text, line);
	}
}

static void add_joined(struct page *page, struct arena *arena, const char *label, struct str text)
{
	struct buf *masked = arena_buf(arena);

	buf_add_c(&page->text, label);
	safe_mask(masked, text);
	text = buf_str(masked);
	for (struct str line; str_next_line(&text, &line);) {
		safe_add_output(&page->text, line);
		buf_add_c(&page->text, text.len ? "\\n" : "");
	}
}

static void add_command(struct page *page, struct arena *arena, const struct report_result *result)
{
	struct str out = field(arena, result, "stdout"), err = field(arena, result, "stderr");
	struct str message = field(arena, result, "msg");

	buf_add_c(&page->text, " | rc=");
	safe_add(&page->text, field(arena, result, "rc"));
	if (is_one_line) {
		add_joined(page, arena, " | (stdout) ", out);
		if (err.len)
			add_joined(page, arena, " (stderr) ", err);
		return;
	}
	buf_add_c(&page->text, " >>");
	add_lines(page, arena, out);
	add_lines(page, arena, err);
	add_lines(page, arena, message);
	if (out.len + err.len + message.len == 0)
		page_end_line(page);
}

static void add_values(struct page *page, struct arena *arena, const struct report_result *result)
{
	const struct value *shown = value_in(arena, text_shown_values(result));
	struct buf *json = arena_buf(arena);

	buf_add_c(&page->text, result->outcome >= OUTCOME_FAILED ? "! => " : " => ");
	if (!is_one_line) {
		values_show(page, shown, &result_style, true);
		return;
	}
	json_write(
		json, value_in(arena, safe_value(shown)),
		&(struct json_style){ .sort_keys = true, .keep_unicode = true, .item_break = "," });
	safe_add(&page->text, buf_str(json));
}

static void show_result(const struct report_result *result)
{
	struct page page = { CHANNEL_OUT };
	struct arena arena = { 0 };

	if (result->item)
		return;
	if (!is_one_line)
		text_add_changes(&page, result);
	page_color(&page, styles[result->outcome].color);
	safe_add_c(&page.text, result->host);
	buf_printf(&page.text, " | %s", styles[result->outcome].word);
	if (result->outcome == OUTCOME_UNREACHABLE && is_one_line)
		add_joined(&page, &arena, "!: ", failure_reason(&arena, result));
	else if (result->outcome != OUTCOME_SKIPPED)
		(is_command(result) ? add_command : add_values)(&page, &arena, result);
	page_end_line(&page);
	page_send(&page);
	if (result->error && !is_one_line) {
		page = (struct page){ CHANNEL_ERR };
		place_add_hint(&page, result->error->hint);
		page_send(&page);
	}
	arena_free(&arena);
}

static void show_output(const struct report_task *task, const char *host, bool is_stderr,
                        struct str line)
{
	struct page page = { CHANNEL_OUT };

	(void)task;
	text_add_tagged(&page, host, is_stderr ? '!' : '|', line);
	page_send(&page);
}

static void show_no_hosts_matched(void)
{
	struct error warning;

	error_format(&warning, ERROR_GENERAL, NO_LOC, "No hosts matched, nothing to do");
	text_format.problem(&warning, SEVERITY_WARNING);
}

static void show_profile(struct timing *const *slowest, size_t count)
{
	text_format.profile(slowest, count);
}

static void show_problem(const struct error *problem, enum severity severity)
{
	text_format.problem(problem, severity);
}

const struct format adhoc_format = {
	.start = start,
	.output = show_output,
	.result = show_result,
	.no_hosts_matched = show_no_hosts_matched,
	.profile = show_profile,
	.problem = show_problem,
};

void adhoc_save_result(const char *directory, const struct report_result *result)
{
	struct arena arena = { 0 };
	struct buf *json = arena_buf(&arena), *name = arena_buf(&arena);
	struct error error;

	buf_add_replaced(name, str_c(result->host), STR("/"), STR("%2F"));
	safe_add_json(json, value_in(&arena, text_shown_values(result)), false);
	if (!file_make_directories(directory, 0777, &error) ||
	    !file_replace(path_join(&arena, directory, buf_c(name)), buf_str(json), 0644, &error))
		warn_error(&error);
	arena_free(&arena);
}
