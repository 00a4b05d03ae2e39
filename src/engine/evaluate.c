/* Variables, keywords and conditions as they come out in a scope. */
#include "engine/scope.h"

#include "base/convert.h"
#include "base/secret.h"
#include "engine/withheld.h"
#include "module_utils/params.h"

#include <stdlib.h>

struct value *scope_render(struct scope *scope, struct arena *arena, const struct value *value,
                           struct error *error)
{
	return value_in(arena, template_render(&scope->context, value, error));
}

static bool is_unset(const struct value *value)
{
	return value->type == V_NULL || value->type == V_OMIT;
}

bool scope_variable(struct scope *scope, struct arena *arena, const char *name,
                    const struct value **out, struct error *error)
{
	struct value *written;

	*out = NULL;
	if (!mapping_get(scope->context.variables, str_c(name), &written, error))
		return false;
	if (!written)
		return true;

	const struct value *value = scope_render(scope, arena, value_in(arena, written), error);

	*out = value && !is_unset(value) ? value : NULL;
	return value != NULL;
}

bool scope_keyword(struct scope *scope, struct arena *arena, enum keyword keyword,
                   const struct value **out, struct error *error)
{
	const struct keyword_rule *rule = &keyword_rules[keyword];

	*out = NULL;
	for (const struct task *node = scope->task; node; node = task_above(node)) {
		const struct value *written = node->keywords[keyword];
		const struct value *value =
			written ? scope_render(scope, arena, written, error) : NULL;

		if (written && !value)
			return false;
		if (!value || value->type == V_OMIT)
			continue;
		if (value->type == V_NULL ||
		    (*out = value_in(arena, param_convert(rule->type, value, error))))
			return true;
		return error_at(error, written->loc, "%s %s", rule->name, error->message);
	}
	return true;
}

bool scope_flag(struct scope *scope, enum keyword keyword, bool *out, struct error *error)
{
	struct arena arena = { 0 };
	const struct value *value;
	bool ok = scope_keyword(scope, &arena, keyword, &value, error);

	if (value)
		*out = value->boolean;
	arena_free(&arena);
	return ok;
}

bool scope_integer(struct scope *scope, enum keyword keyword, int64_t *out, struct error *error)
{
	struct arena arena = { 0 };
	const struct value *value;
	bool ok = scope_keyword(scope, &arena, keyword, &value, error);

	if (value)
		*out = value->integer;
	arena_free(&arena);
	return ok;
}

static const struct value *label_of(struct scope *scope, struct arena *arena,
                                    const struct value *name)
{
	struct error ignored;

	withheld_tolerate(true);

	const struct value *rendered = scope ? scope_render(scope, arena, name, &ignored) : NULL;

	withheld_tolerate(false);
	return rendered && !is_unset(rendered) ? rendered : name;
}

const char *scope_label(struct scope *scope, struct arena *arena, const struct value *name)
{
	return value_text(arena, label_of(scope, arena, name));
}

const char *scope_title(struct scope *scope, struct arena *arena, const struct value *name)
{
	const struct value *label = label_of(scope, arena, name);

	/* In longer text, the report knows a short secret by its surroundings. */
	if (label->secrecy && value_str(label).len < SECRET_MIN_LENGTH)
		label = value_in(arena, report_masked(label));
	return value_text(arena, label);
}

bool scope_condition(struct scope *scope, const struct value *condition, bool *truth,
                     struct error *error)
{
	if (template_condition(&scope->context, condition, truth, error))
		return true;
	if (error->kind == ERROR_UNDEFINED)
		error_prefix(error, "Error while evaluating conditional");
	return error_place(error, condition->loc);
}

/* After a condition that a plan cannot know, a later one that is false still decides. */
static void add_conditions(struct scope *scope, const struct value *conditions,
                           const struct value **failed, bool *ok, struct error *error)
{
	bool truth = true;

	if (value_is_nothing(conditions) || *failed || (!*ok && error->kind != ERROR_UNKNOWN))
		return;
	LIST_EACH (condition, conditions)
		add_conditions(scope, condition, failed, ok, error);
	if (value_is_sequence(conditions))
		return;
	if (*ok) {
		*ok = scope_condition(scope, conditions, &truth, error);
	} else {
		struct render_context context = scope->context;
		struct error *ignored = xmalloc(sizeof(*ignored));

		context.forbids_lookups = true;
		*ok = template_condition(&context, conditions, &truth, ignored) && !truth;
		free(ignored);
	}
	if (*ok && !truth)
		*failed = conditions;
}

bool scope_conditions(struct scope *scope, const struct value *conditions,
                      const struct value **failed, struct error *error)
{
	bool ok = true;

	*failed = NULL;
	add_conditions(scope, conditions, failed, &ok, error);
	return ok;
}

bool scope_when(struct scope *scope, const struct value **failed, struct error *error)
{
	struct vec chain = { 0 };
	bool ok = true;

	*failed = NULL;
	task_keyword_chain(scope->task, K_WHEN, &chain);
	VEC_EACH (const struct value, conditions, &chain)
		add_conditions(scope, conditions, failed, &ok, error);
	vec_free(&chain);
	return ok;
}

static const struct value *partial_guard(struct scope *scope, const struct value *conditions)
{
	const struct value *guard = NULL;

	if (value_is(conditions, V_STRING) && template_guards_partial(&scope->context, conditions))
		return conditions;
	LIST_EACH (condition, conditions)
		guard = guard ? guard : partial_guard(scope, condition);
	return guard;
}

const struct value *scope_when_partial(struct scope *scope)
{
	const struct value *guard = NULL;
	struct vec chain = { 0 };

	task_keyword_chain(scope->task, K_WHEN, &chain);
	VEC_EACH (const struct value, conditions, &chain)
		guard = guard ? guard : partial_guard(scope, conditions);
	vec_free(&chain);
	return guard;
}
