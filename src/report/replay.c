#include "report/replay.h"

#include "report/format.h"

static const char *text_of(const struct value *map, const char *key)
{
	const char *text = value_c(map_get(map, key));
	return text ? text : "";
}

static uint32_t number_of(const struct value *map, const char *key)
{
	const struct value *number = map_get(map, key);
	return value_is(number, V_INT) ? (uint32_t)number->integer : 0;
}

/* The place borrows its file's name, which will do while no source is shown. */
static void read_problem(const struct value *map, struct error *error)
{
	struct loc loc = { value_c(map_get(map, "file")), number_of(map, "line"),
		           number_of(map, "column") };
	error_format(error, ERROR_GENERAL, loc, "%s", text_of(map, "message"));
	error_hint(error, "%s", text_of(map, "hint"));
}

/* The items of a loop have been shown by themselves. */
static struct value *without_items(const struct value *result)
{
	struct value *left = value_is(result, V_MAP) ? value_copy(result) : value_map();
	if (map_get(list_at(map_get(left, "results"), 0), "ansible_loop_var")) {
		map_remove(left, STR("results"));
		map_remove(left, STR("skipped"));
	}
	return left;
}

static void replay_failure(const struct value *event)
{
	struct error error;
	read_problem(map_get(event, "error"), &error);
	/* Slices number their tasks differently, and a header shows only the name. */
	struct report_task task = { text_of(event, "task"), text_of(event, "module"),
		                    .serial = str_hash(str_c(text_of(event, "task"))) };
	struct value *result = without_items(map_get(event, "result"));
	bool is_unreachable = str_is(str_c(text_of(event, "status")), "unreachable");
	text_format.result(&(struct report_result){
		.task = &task,
		.host = text_of(event, "host"),
		.delegate = value_c(map_get(event, "delegate")),
		.outcome = is_unreachable ? OUTCOME_UNREACHABLE : OUTCOME_FAILED,
		.result = result,
		.error = &error,
		.item = map_get(event, "item"),
	});
	value_release(result);
}

void replay_as_text(const struct value *event)
{
	struct error error;
	if (!str_is(str_c(text_of(event, "event")), "error")) {
		replay_failure(event);
		return;
	}
	read_problem(event, &error);
	text_format.problem(&error, SEVERITY_ERROR);
}
