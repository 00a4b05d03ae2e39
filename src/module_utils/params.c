#include "module_utils/params.h"

#include "base/convert.h"
#include "base/guess.h"
#include "base/keyvalue.h"
#include "base/path.h"
#include "base/secret_marks.h"
#include "base/suggest.h"
#include "base/warning.h"

#include <string.h>

struct checker {
	struct arena arena;
	const struct module *module;
	struct target *target;
	const struct params_validation *validation; /* NULL at run time */
	struct value *result;                       /* the task's, or NULL */
	struct error *error;
};

/* One or two tables that together describe a mapping. */
struct tables {
	const struct param *own, *shared;
	const char *parent; /* the parameter whose options these are, or NULL */
};

static struct value *check_map(struct checker *checker, struct tables tables,
                               const struct value *given);

/* Validation notes the error and goes on; a run stops at it. */
static bool goes_on(struct checker *checker)
{
	if (checker->validation)
		checker->validation->report(checker->validation->state, checker->error);
	return checker->validation != NULL;
}

/* Gives `msg` the words that playbooks test for, beside the error's own. Takes `words` over. */
static void set_message(struct checker *checker, struct value *words)
{
	if (checker->result)
		map_set(checker->result, "msg", words);
	else
		value_release(words);
}

static void set_missing_message(struct checker *checker)
{
	if (checker->module->if_missing)
		set_message(checker, value_cstring(checker->module->if_missing));
}

static bool is_unknown_yet(const struct checker *checker, const struct value *value)
{
	return checker->validation &&
	       (value_is(value, V_VAULT) || (value && checker->validation->is_template(value)));
}

static bool may_be_omitted(const struct checker *checker, const struct value *value)
{
	return is_unknown_yet(checker, value) && str_contains(value_str(value), "omit");
}

static const struct param *find_in(const struct param *table, struct str name)
{
	for (; table && table->name; table++) {
		if (str_is(name, table->name) || str_in_words(name, table->aliases))
			return table;
	}
	return NULL;
}

static const struct param *find(struct tables tables, struct str name)
{
	const struct param *param = find_in(tables.own, name);

	return param ? param : find_in(tables.shared, name);
}

const struct param *param_find(const struct module *module, struct str name)
{
	if (module->free_form && str_is(name, RAW_PARAMS))
		name = str_c(module->free_form);
	return find((struct tables){ module->params, module->shared_params }, name);
}

static const char *joined(struct checker *checker, struct str words, const char *separator)
{
	struct buf *text = arena_buf(&checker->arena);

	buf_add_replaced(text, words, STR(","), str_c(separator));
	return buf_c(text);
}

static bool refuse_unknown(struct checker *checker, struct tables tables,
                           const struct map_entry *entry)
{
	const char *name = value_text(&checker->arena, entry->key);
	const struct param *const both[] = { tables.own, tables.shared };
	struct suggestion suggestion = { .word = str_c(name) };
	struct loc loc = entry->key->loc.file ? entry->key->loc : entry->value->loc;

	if (strcmp(name, RAW_PARAMS) == 0) {
		error_format(checker->error, ERROR_GENERAL, loc,
		             "%s takes only key=value arguments, not '%s'", checker->module->name,
		             value_text(&checker->arena, entry->value));
		return error_hint(checker->error, "put a value that has spaces in quotes");
	}
	error_format(checker->error, ERROR_GENERAL, loc, "Unsupported parameter '%s' for %s%s%s",
	             name, checker->module->name, tables.parent ? " in " : "",
	             tables.parent ? tables.parent : "");
	if (!(checker->module->flags & MODULE_LENIENT))
		set_message(checker, value_printf("Unsupported parameters for (%s) module: %s",
		                                  checker->module->name, name));
	error_hint(checker->error, "`prov doc %s` lists its parameters", checker->module->name);
	for (size_t i = 0; i < COUNT_OF(both); i++) {
		for (const struct param *param = both[i]; param && param->name; param++) {
			suggest_offer(&suggestion, str_c(param->name));
			suggest_offer_words(&suggestion, param->aliases);
		}
	}
	return suggest_hint(&suggestion, checker->error);
}

/* YAML turns an unquoted `yes` into true, which has to find its way back to the choice. */
static struct value *choice_for(const struct param *param, const struct value *value,
                                const struct value *original, struct str text)
{
	struct str rest = str_c(param->choices), choice;

	if (str_in_words(text, param->choices))
		return value_retain(value);
	while (original->type == V_BOOL && str_next_field(&rest, ',', &choice)) {
		struct value *word = value_string(choice);
		bool truth;

		if (value_to_bool(word, &truth) && truth == original->boolean)
			return word;
		value_release(word);
	}
	return NULL;
}

static struct value *check_choice(struct checker *checker, const struct param *param,
                                  const struct value *value, const struct value *original)
{
	struct str text = str_c(value_text(&checker->arena, value));
	struct value *chosen = choice_for(param, value, original, text);
	struct suggestion suggestion = { .word = text };

	if (!chosen) {
		error_format(checker->error, ERROR_GENERAL, original->loc,
		             "value of %s must be one of: %s, got: %s", param->name,
		             joined(checker, str_c(param->choices), ", "), text.ptr);
		suggest_offer_words(&suggestion, param->choices);
		suggest_hint(&suggestion, checker->error);
	}
	return value_in(&checker->arena, chosen);
}

static struct value *expand_path(struct checker *checker, struct value *path)
{
	const char *text = path->string.ptr;

	if (checker->validation || (text[0] != '~' && !strchr(text, '$')))
		return path;
	text = checker->target ? target_expand(checker->target, text, checker->error)
	                       : path_expand_home(&checker->arena, text);
	if (!text)
		return NULL;

	struct value *expanded = value_in(&checker->arena, value_cstring(text));

	expanded->loc = path->loc;
	return expanded;
}

static struct value *check_fit(struct checker *checker, const struct param *param,
                               struct value *value)
{
	struct str text = value->string;
	const char *wanted = param_misfit(param->fits, &text);
	struct value *trimmed;

	if (wanted) {
		error_format(checker->error, ERROR_GENERAL, value->loc, "%s must be %s",
		             param->name, wanted);
		return NULL;
	}
	if (param->never_first && str_trim_left(text, param->never_first).len < text.len) {
		error_format(checker->error, ERROR_GENERAL, value->loc,
		             "%s cannot start with '%c': it would be read as %s", param->name,
		             text.ptr[0],
		             text.ptr[0] == '-' ? "an option" : "part of the file's syntax");
		return NULL;
	}
	if (text.len == value->string.len)
		return value;
	trimmed = value_in(&checker->arena, value_string(text));
	trimmed->loc = value->loc;
	return trimmed;
}

/* This and the next return a value in the checker's arena, or NULL. */
static struct value *check_value(struct checker *checker, const struct param *param,
                                 enum param_type type, const struct value *given);

static struct value *check_items(struct checker *checker, const struct param *param,
                                 const struct value *list)
{
	struct value *checked = value_in(&checker->arena, value_list());
	enum param_type type = param->options ? P_DICT : param->elements;

	checked->loc = list->loc;
	LIST_EACH (item, list) {
		struct value *converted = check_value(checker, param, type, item);

		if (!converted)
			return NULL;
		list_push(checked, value_retain(converted));
	}
	return checked;
}

static struct value *check_value(struct checker *checker, const struct param *param,
                                 enum param_type type, const struct value *given)
{
	if (is_unknown_yet(checker, given))
		return (struct value *)given;
	if (given->type == V_NULL && param->keeps_null && type == P_STR)
		return value_in(&checker->arena, value_cstring(""));

	struct value *value = value_in(&checker->arena, param_convert(type, given, checker->error));

	if (!value) {
		error_format(checker->error, ERROR_GENERAL, given->loc, "parameter '%s' %s",
		             param->name, checker->error->message);
		set_message(checker, param_conversion_words(param->name, type, given));
		return NULL;
	}
	if (type == P_LIST)
		return param->elements == P_LIST ? value : check_items(checker, param, value);
	if (type == P_DICT && param->options)
		return check_map(checker, (struct tables){ param->options, NULL, param->name },
		                 value);
	if (param->choices)
		return check_choice(checker, param, value, given);
	if (type == P_PATH)
		value = expand_path(checker, value);
	return value_is(value, V_STRING) ? check_fit(checker, param, value) : value;
}

static bool check_entry(struct checker *checker, struct tables tables,
                        const struct map_entry *entry, struct value *checked)
{
	const struct param *param = tables.parent
	                                    ? find(tables, value_str(entry->key))
	                                    : param_find(checker->module, value_str(entry->key));

	if (!param && !tables.parent && checker->module->flags & MODULE_ANY_PARAMS) {
		map_set_key(checked, value_retain(entry->key), value_retain(entry->value));
		return true;
	}
	if (!param) {
		refuse_unknown(checker, tables, entry);
		if (may_be_omitted(checker, entry->value))
			checker->error->rule = RULE_OMITTED_PARAMETER;
		if (checker->module->flags & MODULE_LENIENT)
			warn_error(checker->error);
		return checker->module->flags & MODULE_LENIENT;
	}
	if (entry->value->type == V_NULL && !param->keeps_null)
		return true;
	if (param->secret && !is_unknown_yet(checker, entry->value) && !guess_is_active())
		secret_follow_value(entry->value);
	if (map_get(checked, param->name) && !checker->validation) {
		if (!param->aliases)
			return error_at(checker->error, entry->value->loc,
			                "'%s' is given twice: by name, and as free-form text",
			                param->name);
		warn_at(entry->key->loc, "'%s' is also given under another of its names (%s)",
		        param->name, joined(checker, str_c(param->aliases), ", "));
		/* As in Ansible, the alias wins. */
		if (str_is(value_str(entry->key), param->name))
			return true;
	}

	struct value *value = check_value(checker, param, param->type, entry->value);

	/* A bad value was still given, so validation must not also call it missing. */
	map_set(checked, param->name, value_retain(value ? value : entry->value));
	return value != NULL;
}

static bool complete(struct checker *checker, struct tables tables, const struct param *param,
                     struct value *checked)
{
	if (map_get(checked, param->name) || find(tables, str_c(param->name)) != param)
		return true;
	if (param->required && !(checker->validation && checker->validation->more_may_follow)) {
		set_missing_message(checker);
		return error_at(checker->error, checked->loc, "missing required arguments: %s%s%s",
		                param->name, tables.parent ? " in " : "",
		                tables.parent ? tables.parent : "");
	}
	if (!param->fallback || checker->validation)
		return true;

	struct value *written =
		value_in(&checker->arena, param->type == P_LIST && !param->fallback[0]
	                                          ? value_list()
	                                          : value_cstring(param->fallback));
	struct value *value = check_value(checker, param, param->type, written);

	if (value)
		map_set(checked, param->name, value_retain(value));
	return value != NULL;
}

enum set_rule { AT_MOST_ONE, AT_LEAST_ONE, ALL_OR_NONE };

static bool check_set(struct checker *checker, enum set_rule rule, struct str set,
                      const struct value *checked)
{
	static const char *const messages[] = { "parameters are mutually exclusive",
		                                "one of the following is required",
		                                "parameters are required together" };
	size_t size = 0, given = 0, certain = 0;
	struct str rest = set, name;

	for (; str_next_field(&rest, ',', &name); size++) {
		const struct value *value = map_get_str(checked, name);

		given += value != NULL;
		certain += value && !is_unknown_yet(checker, value); /* a template may omit it */
	}
	if (rule == AT_MOST_ONE
	            ? certain <= 1
	            : (checker->validation && checker->validation->more_may_follow) ||
	                      (rule == AT_LEAST_ONE ? given > 0 : certain == 0 || given == size))
		return true;
	if (rule == AT_LEAST_ONE)
		set_missing_message(checker);
	if (rule == AT_MOST_ONE)
		set_message(checker,
		            value_printf("%s: %s", messages[rule], joined(checker, set, "|")));
	return error_at(checker->error, checked->loc, "%s: %s", messages[rule],
	                joined(checker, set, ", "));
}

static bool check_sets(struct checker *checker, enum set_rule rule, const char *sets,
                       const struct value *checked)
{
	struct str rest = str_c(sets), set;

	while (str_next_field(&rest, ';', &set)) {
		if (!check_set(checker, rule, set, checked) && !goes_on(checker))
			return false;
	}
	return true;
}

static struct value *check_map(struct checker *checker, struct tables tables,
                               const struct value *given)
{
	const struct module *module = checker->module;
	const struct param *const both[] = { tables.own, tables.shared };
	struct value *checked = value_in(&checker->arena, value_map());

	checked->loc = given ? given->loc : NO_LOC;
	MAP_EACH (entry, given) {
		if (!check_entry(checker, tables, entry, checked) && !goes_on(checker))
			return NULL;
	}
	if (!tables.parent && !check_sets(checker, AT_MOST_ONE, module->exclusive, checked))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(both); i++) {
		for (const struct param *param = both[i]; param && param->name; param++) {
			if (!complete(checker, tables, param, checked) && !goes_on(checker))
				return NULL;
		}
	}
	if (!tables.parent && (!check_sets(checker, AT_LEAST_ONE, module->one_of, checked) ||
	                       !check_sets(checker, ALL_OR_NONE, module->together, checked)))
		return NULL;
	return checked;
}

static struct value *check_arguments(struct checker *checker, const struct value *given)
{
	const struct module *module = checker->module;
	struct value *checked = value_retain(check_map(
		checker, (struct tables){ module->params, module->shared_params }, given));

	arena_free(&checker->arena);
	return checked;
}

/* A new map with empty text where a template printed nothing, or NULL if none did. */
static struct value *with_empty_text(const struct value *given)
{
	struct value *copy = NULL;

	MAP_EACH (entry, given) {
		if (entry->value->type != V_NULL || !entry->value->spells)
			continue;
		copy = copy ? copy : value_copy(given);
		map_set_key(copy, value_retain(entry->key), value_cstring(""));
	}
	return copy;
}

struct value *params_resolve(const struct module *module, const struct value *given,
                             struct target *target, struct value *result, struct error *error)
{
	struct checker checker = {
		.module = module, .target = target, .result = result, .error = error
	};
	struct value *checked = check_arguments(&checker, given);
	struct value *older = checked ? NULL : with_empty_text(given);

	if (!older)
		return checked;
	warn_deprecated(
		given->loc,
		"a template that prints nothing gives none, but is used as text: have it give ''");
	if (result)
		map_remove(result, STR("msg"));
	checked = params_resolve(module, older, target, result, error);
	value_release(older);
	return checked;
}

void params_validate(const struct module *module, const struct value *given,
                     const struct params_validation *validation)
{
	struct error error;

	value_release(check_arguments(
		&(struct checker){ .module = module, .validation = validation, .error = &error },
		given));
}
