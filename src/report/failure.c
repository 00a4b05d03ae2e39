#include "report/failure.h"

#include "base/convert.h"
#include "base/words.h"
#include "report/place.h"
#include "report/safe.h"

/* Keys of a result that are shown in another way, and those that wait for -v. */
#define SHOWN_ELSEWHERE                                                                            \
	"ansible_loop_var,changed,cmd,deprecations,diff,failed,invocation,rc,stderr,stderr_lines," \
	"stdout,stdout_lines,unreachable,warnings"
#define SHOWN_IF_VERBOSE                                                                           \
	"ansible_facts,ansible_index_var,ansible_loop,argument_errors,argument_spec_data,delta,"   \
	"end,"                                                                                     \
	"evaluated_to,start,validate_args_context"

struct str failure_reason(struct arena *arena, const struct report_result *result)
{
	const struct value *msg = map_get(result->result, "msg");
	if (result->error && result->error->message[0]) {
		/* An error holds only the start of a long message, which may end inside a secret.
		 */
		bool is_start = str_has_prefix(value_str(msg), result->error->message);
		return is_start ? value_str(msg) : str_c(result->error->message);
	}
	if (value_truthy(msg))
		return str_c(value_text(arena, value_in(arena, safe_value(msg))));
	if (value_truthy(map_get(result->result, "failed_when_result")))
		return STR("failed_when is true");
	return STR("the task failed without a message");
}

struct loc failure_place(const struct report_result *result)
{
	return result->error && result->error->loc.file ? result->error->loc : result->task->loc;
}

/* When many hosts or items fail alike, the source is shown for the first. */
static bool is_new_place(const struct report_task *task, struct loc loc)
{
	static struct loc last;
	static uint64_t last_serial;
	bool is_new = task->serial != last_serial || loc.file != last.file ||
	              loc.line != last.line || loc.column != last.column;
	last = loc;
	last_serial = task->serial;
	return is_new;
}

static void add_field(struct page *page, struct str name, const struct value *value, bool as_lines)
{
	struct str text = str_trim_right(value_str(value), "\r\n");
	if (value_is_nothing(value) || (value->type == V_STRING && !text.len))
		return;
	page_color(page, COLOR_BOLD);
	buf_add_c(&page->text, "  ");
	safe_add(&page->text, name);
	buf_add_char(&page->text, ':');
	page_color(page, COLOR_NONE);
	if (value->type != V_STRING) {
		buf_add_char(&page->text, ' ');
		safe_show_json(page, value, false);
		page_end_line(page);
		return;
	}
	buf_add_c(&page->text, as_lines || str_contains(text, "\n") ? "\n    " : " ");
	place_add_message(page, value->string, COLOR_NONE);
}

/* Words are masked before they are quoted, which would respell a secret. */
const struct value *failure_command(struct arena *arena, const struct value *command)
{
	struct value *safe = value_in(arena, safe_value(command));
	if (!value_is_sequence(safe))
		return safe;
	struct buf *line = arena_buf(arena);
	LIST_EACH (word, safe)
		words_add(line, str_c(value_text(arena, word)));
	return value_in(arena, value_string(buf_str(line)));
}

static bool is_shown(const struct report_result *result, struct str key, int verbosity)
{
	if (str_in_words(key, SHOWN_ELSEWHERE) || str_has_prefix(key, "_ansible"))
		return false;
	if (verbosity > 0)
		return true;
	return !str_in_words(key, SHOWN_IF_VERBOSE) &&
	       !str_eq(key, value_str(map_get(result->result, "ansible_loop_var")));
}

static void add_fields(struct arena *arena, struct page *page, const struct report_result *result,
                       struct str reason, int verbosity)
{
	const struct value *map = result->result;
	add_field(page, STR("command"), failure_command(arena, map_get(map, "cmd")), false);
	add_field(page, STR("rc"), map_get(map, "rc"), false);
	MAP_EACH (entry, map) {
		struct str key = value_str(entry->key);
		bool is_reason = str_is(key, "msg") &&
		                 (!result->error || !value_is(entry->value, V_STRING) ||
		                  str_find(reason, entry->value->string) != STR_NOT_FOUND);
		if (!is_reason && is_shown(result, key, verbosity))
			add_field(page, key, entry->value, false);
	}
	add_field(page, STR("stdout"), map_get(map, "stdout"), true);
	add_field(page, STR("stderr"), map_get(map, "stderr"), true);
}

void failure_add(struct page *page, const struct report_result *result, int verbosity)
{
	struct arena arena = { 0 };
	struct str reason = failure_reason(&arena, result);
	place_add_message(page, reason, COLOR_RED);
	if (result->outcome == OUTCOME_FAILED) {
		/* The source of a no_log task may hold its values. */
		struct loc loc = failure_place(result);
		place_add(page, loc, !result->no_log && is_new_place(result->task, loc));
	}
	if (result->error)
		place_add_hint(page, result->error->hint);
	add_fields(&arena, page, result, reason, verbosity);
	arena_free(&arena);
}
