#include "report/plan/entry.h"

#include "base/convert.h"
#include "base/path.h"
#include "report/changes.h"
#include "report/failure.h"
#include "report/safe.h"

#include <string.h>

const char *plan_section_key(enum plan_section section)
{
	static const char *const keys[] = {
		[PLAN_CHANGES] = "changes",
		[PLAN_HANDLERS] = "handlers",
		[PLAN_UNKNOWN] = "unknown",
		[PLAN_FAILURES] = "failures",
	};
	return keys[section];
}

static bool is_unknown(const struct report_result *result)
{
	return value_truthy(map_get(result->result, "known_after_apply"));
}

/* These report a change in every run, though it is only to that run's inventory. */
static bool changes_no_host(const struct report_task *task)
{
	struct str name = str_c(task->module);
	if (!str_take_prefix(&name, "ansible.builtin."))
		str_take_prefix(&name, "ansible.legacy.");
	return str_in_words(name, "add_host,group_by");
}

enum plan_section entry_section(const struct report_result *result)
{
	if (result->is_loop_total)
		return PLAN_UNLISTED;
	if (result->outcome >= OUTCOME_FAILED)
		return PLAN_FAILURES;
	if (result->outcome != OUTCOME_CHANGED && is_unknown(result))
		return PLAN_UNKNOWN;
	if (result->outcome != OUTCOME_SKIPPED && result->task->is_handler)
		return PLAN_HANDLERS;
	return result->outcome == OUTCOME_CHANGED && !changes_no_host(result->task) ? PLAN_CHANGES
	                                                                            : PLAN_UNLISTED;
}

static void set_text(struct value *map, const char *key, struct str text)
{
	struct buf masked = { 0 };
	safe_mask(&masked, text);
	map_set(map, key, text.len ? value_string(buf_str(&masked)) : value_null());
	buf_free(&masked);
}

static void set_place(struct value *map, struct loc loc)
{
	set_text(map, "file", str_c(loc.file ? path_on_caller(loc.file) : NULL));
	map_set(map, "line", loc.line ? value_int(loc.line) : value_null());
}

struct value *entry_subject(const struct report_result *result)
{
	struct value *subject = value_map();
	set_text(subject, "task", str_c(result->task->name));
	set_text(subject, "module", str_c(result->task->module));
	map_set(subject, "handler", value_bool(result->task->is_handler));
	set_place(subject, result->task->loc);
	map_set(subject, "item", safe_value(result->item));
	return subject;
}

static void add_detail(struct value *details, const char *key, const struct value *value)
{
	if (!value_is_nothing(value) && (value->type != V_STRING || value->string.len))
		map_set(details, key, safe_value(value));
}

/* Arguments come first: a service that is restarted has the state "started" in its result. */
static void add_what_is_asked(struct arena *arena, struct value *details,
                              const struct report_result *result)
{
	static const char *const keys[] = { "name", "path", "dest", "state", "enabled" };
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		const struct value *argument = map_get(result->arguments, keys[i]);
		add_detail(details, keys[i],
		           argument ? safe_own_value(arena, argument)
		                    : map_get(result->result, keys[i]));
	}
}

/* Only a few fields of a result: the others, such as times, would keep all hosts apart. */
static struct value *details_of(struct arena *arena, const struct report_result *result,
                                bool has_diff)
{
	struct value *details = value_map();
	add_detail(details, "command", failure_command(arena, map_get(result->result, "cmd")));
	if (result->outcome >= OUTCOME_FAILED) {
		add_detail(details, "rc", map_get(result->result, "rc"));
		add_detail(details, "stderr", map_get(result->result, "stderr"));
	} else if (!has_diff && !map_len(details)) {
		add_what_is_asked(arena, details, result);
	}
	return details;
}

static void add_failure(struct arena *arena, struct value *content,
                        const struct report_result *result)
{
	set_text(content, "message", failure_reason(arena, result));
	set_text(content, "hint", str_c(result->error ? result->error->hint : NULL));
	map_set(content, "unreachable", value_bool(result->outcome == OUTCOME_UNREACHABLE));
	map_set(content, "fatal", value_bool(result->is_fatal));
}

static void add_success(struct value *content, const struct report_result *result, bool has_diff)
{
	bool is_changed = result->outcome == OUTCOME_CHANGED;
	bool says_more =
		is_unknown(result) || (is_changed && !has_diff && !map_get(result->result, "cmd"));
	set_text(content, "message",
	         says_more ? value_str(map_get(result->result, "msg")) : STR(""));
	map_set(content, "known_after_apply", value_bool(is_unknown(result)));
}

struct value *entry_content(const struct report_result *result)
{
	struct arena arena = { 0 };
	struct buf *diff = arena_buf(&arena);
	struct value *content = value_map();
	bool is_delegated = result->delegate && strcmp(result->delegate, result->host) != 0;
	changes_describe(diff, result);
	set_text(content, "delegate", str_c(is_delegated ? result->delegate : NULL));
	map_set(content, "no_log", value_bool(result->no_log));
	set_text(content, "diff", buf_str(diff));
	map_set(content, "details", details_of(&arena, result, diff->len > 0));
	if (result->outcome >= OUTCOME_FAILED)
		add_failure(&arena, content, result);
	else
		add_success(content, result, diff->len > 0);
	arena_free(&arena);
	return content;
}

struct value *entry_of_error(const struct error *error)
{
	struct value *entry = value_map();
	set_text(entry, "message", str_c(error->message));
	set_text(entry, "hint", str_c(error->hint));
	set_place(entry, error->loc);
	return entry;
}

/* The keys stay as they are, so that no secret can garble the schema. */
void entry_add_masked(struct value *entry, const struct value *fields)
{
	MAP_EACH (field, fields) {
		struct str key = value_str(field->key);
		struct value *value = str_is(key, "details")
		                              ? value_convert_items(field->value, safe_value)
		                      : str_is(key, "line") ? value_retain(field->value)
		                                            : safe_value(field->value);
		map_set_str(entry, key, value);
	}
}
