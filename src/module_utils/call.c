#include "module_utils/call.h"

#include "base/clock.h"
#include "base/convert.h"
#include "base/effects.h"
#include "base/guess.h"
#include "base/utf8.h"
#include "base/warning.h"
#include "module_utils/params.h"
#include "target/simulation.h"

#include <assert.h>
#include <stdlib.h>

const struct value *arg(const struct call *call, const char *name)
{
	return map_get(call->args, name);
}

const char *arg_c(const struct call *call, const char *name)
{
	return value_c(arg(call, name));
}

const char *arg_filled(const struct call *call, const char *name)
{
	return arg_str(call, name).len > 0 ? arg_c(call, name) : NULL;
}

struct str arg_str(const struct call *call, const char *name)
{
	return value_str(arg(call, name));
}

bool arg_bool(const struct call *call, const char *name)
{
	return value_truthy(arg(call, name));
}

int64_t arg_int(const struct call *call, const char *name)
{
	const struct value *value = arg(call, name);

	return value_is(value, V_INT) ? value->integer : 0;
}

const char *arg_digits(const struct call *call, const char *name)
{
	return arg(call, name) ? value_text(call->arena, arg(call, name)) : NULL;
}

bool arg_is(const struct call *call, const char *name, const char *text)
{
	return arg_c(call, name) && str_is(arg_str(call, name), text);
}

unsigned arg_choice(const struct call *call, const char *name, const char *choices)
{
	struct str rest = str_c(choices), choice;
	unsigned place = 0;

	while (str_next_field(&rest, ',', &choice) && !str_eq(choice, arg_str(call, name)))
		place++;
	assert(!arg(call, name) || str_in_words(arg_str(call, name), choices));
	return place;
}

bool args_require(struct call *call, const char *reason, const char *names)
{
	struct value *missing = value_in(call->arena, value_list());
	struct str rest = str_c(names), name;

	while (str_next_field(&rest, ',', &name))
		if (!map_get_str(call->args, name))
			list_push(missing, value_string(name));
	return list_len(missing) == 0 ||
	       call_fail(call, "%s but all of the following are missing: %s", reason,
	                 list_join(call->arena, missing, ", "));
}

bool arg_fits(struct call *call, const char *name, enum param_fit fit)
{
	struct str text = arg_str(call, name);
	const char *wanted = param_misfit(fit, &text);

	return !wanted || call_fail_arg(call, name, "%s must be %s", name, wanted);
}

struct loc arg_loc(const struct call *call, const char *name)
{
	const struct value *value = arg(call, name);

	return value ? value->loc : NO_LOC;
}

void result_set(struct call *call, const char *key, struct value *value)
{
	map_set(call->result, key, value ? value : value_null());
}

void result_text(struct call *call, const char *key, const char *text)
{
	result_set(call, key, value_cstring(text));
}

void result_str(struct call *call, const char *key, struct str text)
{
	result_set(call, key, value_string(text));
}

void result_int(struct call *call, const char *key, int64_t number)
{
	result_set(call, key, value_int(number));
}

void result_bool(struct call *call, const char *key, bool truth)
{
	result_set(call, key, value_bool(truth));
}

void result_echo(struct call *call, const char *names)
{
	struct str rest = str_c(names), name;

	while (str_next_field(&rest, ',', &name))
		result_set(call, arena_dup(call->arena, name),
		           value_retain(map_get_str(call->args, name)));
}

void result_changed(struct call *call)
{
	result_bool(call, "changed", true);
}

bool result_is_changed(const struct call *call)
{
	return value_truthy(map_get(call->result, "changed"));
}

PRINTF_LIKE(1, 0) static struct value *formatted(const char *format, va_list arguments)
{
	char *text = xvasprintf(format, arguments);
	struct value *value = value_cstring(text);

	free(text);
	return value;
}

bool result_skip(struct call *call, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	result_set(call, "msg", formatted(format, arguments));
	va_end(arguments);
	result_bool(call, "skipped", true);
	return true;
}

bool result_not_run(struct call *call, const char *message)
{
	call->was_not_run = true;
	return result_skip(call, "%s", message);
}

static void result_append(struct call *call, const char *key, struct value *item)
{
	struct value *list = map_get(call->result, key);

	if (!value_is(list, V_LIST))
		result_set(call, key, list = value_list());
	list_push(list, item);
}

void result_warn(struct call *call, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	result_append(call, "warnings", formatted(format, arguments));
	va_end(arguments);
}

void result_diff(struct call *call, const char *before_header, struct value *before,
                 const char *after_header, struct value *after)
{
	struct value *diff = value_in(call->arena, value_map());

	if (before_header)
		map_set(diff, "before_header", value_cstring(before_header));
	map_set(diff, "before", before ? before : value_string(STR("")));
	if (after_header)
		map_set(diff, "after_header", value_cstring(after_header));
	map_set(diff, "after", after ? after : value_string(STR("")));
	if (call->diff)
		result_append(call, "diff", value_retain(diff));
}

/* Makes a list of diffs into the first of them, with any others as its `further`. */
static void diff_as_mapping(struct call *call)
{
	const struct value *diffs = map_get(call->result, "diff");
	struct value *first, *further;

	if (!value_is(diffs, V_LIST) || !value_is(list_at(diffs, 0), V_MAP))
		return;
	first = value_copy(list_at(diffs, 0));
	further = value_in(call->arena, value_list());
	for (size_t i = 1; i < list_len(diffs); i++)
		list_push(further, value_retain(list_at(diffs, i)));
	if (list_len(further) > 0)
		map_set(first, "further", value_retain(further));
	result_set(call, "diff", first);
}

static bool has_too_many_lines(struct str text)
{
	size_t count = 0;
	struct str line;

	if (text.len <= VALUE_MAX_COUNT)
		return false;
	while (count <= VALUE_MAX_COUNT && utf8_next_line(&text, &line))
		count++;
	return count > VALUE_MAX_COUNT;
}

static void add_lines(struct value *result, const char *key, const char *lines_key)
{
	const struct value *text = map_get(result, key);

	if (!value_is(text, V_STRING) || map_get(result, lines_key))
		return;
	if (has_too_many_lines(text->string))
		warn_at(NO_LOC, "a result has no %s: its %s is past the limit of %d lines",
		        lines_key, key, VALUE_MAX_COUNT);
	else
		map_set(result, lines_key, value_lines(text->string));
}

void result_add_lines(struct value *result)
{
	add_lines(result, "stdout", "stdout_lines");
	add_lines(result, "stderr", "stderr_lines");
}

bool call_sleep(struct call *call, int64_t milliseconds)
{
	if (call->target)
		target_finish(call->target);
	if (!clock_sleep(clock_earlier(milliseconds, call->deadline - clock_ms())))
		return error_cancelled(call->error);
	return clock_ms() < call->deadline || target_timed_out(call->error);
}

bool call_may_assume_earlier_task(const struct call *call)
{
	const struct simulation *simulation = call->target->simulation;

	return call->check && (!simulation || simulation_is_incomplete(simulation));
}

static bool run_module(struct call *call, const struct module *module)
{
	if (module->flags & (MODULE_ASKS_AHEAD | MODULE_INSTANT))
		return module->run(call);
	if (!guess_permits(call->error))
		return false;
	effects_begin();

	bool ok = module->run(call);

	effects_end(true);
	return ok;
}

bool call_module(struct call *call, const struct module *module, const struct value *given)
{
	const struct module *outer_module = call->module;
	const struct value *outer_args = call->args;
	bool outer_check = call->target && call->target->check;

	if (call->target)
		call->target->check = call->check;
	call->module = module;
	call->args = value_in(call->arena, params_resolve(module, given, call->target, call->result,
	                                                  call->error));

	bool ok = call->args != NULL;

	if (ok && call->check && module->flags & MODULE_NO_CHECK_MODE)
		result_not_run(call, arena_printf(call->arena,
		                                  "remote module (%s) does not support check mode",
		                                  module->name));
	else if (ok)
		ok = run_module(call, module);
	if (!(module->flags & MODULE_LISTS_DIFFS))
		diff_as_mapping(call);
	if (call->target)
		call->target->check = outer_check;
	call->module = outer_module;
	call->args = outer_args;
	return ok;
}
