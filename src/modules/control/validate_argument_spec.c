#include "modules/control/flow.h"

#include "base/convert.h"
#include "base/secret.h"
#include "modules/call.h"
#include "modules/params.h"

struct validation {
	struct call *call;
	struct value *errors;
};

static void check_options(struct validation *validation, const struct value *options,
                          const struct value *given, const char *parent);

static enum param_type type_named(const struct value *name)
{
	static const char *const names[] = {
		[P_STR] = "str",     [P_PATH] = "path", [P_BOOL] = "bool", [P_INT] = "int",
		[P_FLOAT] = "float", [P_LIST] = "list", [P_DICT] = "dict"
	};

	for (size_t type = 0; type < COUNT_OF(names); type++) {
		if (str_is(value_str(name), names[type]))
			return (enum param_type)type;
	}
	return name ? P_RAW : P_STR;
}

static bool is_among(const struct value *choices, const struct value *value,
                     const struct value *original)
{
	LIST_EACH (choice, choices) {
		bool truth;

		if (value_equal(choice, value) || value_equal(choice, original) ||
		    (original->type == V_BOOL && value_to_bool(choice, &truth) &&
		     truth == original->boolean))
			return true;
	}
	return false;
}

static void check_value(struct validation *validation, const struct value *option, const char *name,
                        enum param_type type, const struct value *given)
{
	struct call *call = validation->call;
	const struct value *value = value_in(call->arena, param_convert(type, given, call->error));
	const struct value *choices = map_get(option, "choices");
	const struct value *elements = map_get(option, "elements");

	if (!value) {
		list_push(validation->errors,
		          value_printf("argument '%s' %s", name, call->error->message));
	} else if (type == P_LIST) {
		enum param_type inner = elements ? type_named(elements) : P_RAW;

		LIST_EACH (item, value)
			check_value(validation, option, name, inner == P_LIST ? P_RAW : inner,
			            item);
	} else if (type == P_DICT && map_get(option, "options")) {
		check_options(validation, map_get(option, "options"), value, name);
	} else if (value_is_sequence(choices) && !is_among(choices, value, given)) {
		list_push(validation->errors,
		          value_printf("value of %s must be one of: %s, got: %s", name,
		                       value_text(call->arena, choices),
		                       value_text(call->arena, value)));
	}
}

static const struct value *given_for(const struct value *given, const struct map_entry *option)
{
	const struct value *value = map_get_key(given, option->key);

	LIST_EACH (alias, map_get(option->value, "aliases"))
		value = value ? value : map_get_key(given, alias);
	return value;
}

static bool is_option(const struct value *options, const struct value *name)
{
	MAP_EACH (option, options) {
		if (list_has_string(map_get(option->value, "aliases"), value_str(name)))
			return true;
	}
	return map_get_key(options, name) != NULL;
}

static void check_options(struct validation *validation, const struct value *options,
                          const struct value *given, const char *parent)
{
	struct arena *arena = validation->call->arena;
	const char *within = parent ? arena_printf(arena, " found in %s", parent) : "";

	MAP_EACH (option, options) {
		const struct value *value = given_for(given, option);
		const char *name = value_text(arena, option->key);
		enum param_type type = type_named(map_get(option->value, "type"));
		bool required = false;

		value_to_bool(map_get(option->value, "required"), &required);
		if (value_truthy(map_get(option->value, "no_log")))
			secret_add_value(value);
		if (!value && required)
			list_push(validation->errors,
			          value_printf("missing required arguments: %s%s", name, within));
		else if (value && (value->type != V_NULL || required))
			check_value(validation, option->value, name, type, value);
	}
	MAP_EACH (entry, given) {
		if (!is_option(options, entry->key))
			list_push(validation->errors,
			          value_printf("Unsupported parameter '%s'%s",
			                       value_text(arena, entry->key), within));
	}
}

/* The spec's own texts are not rendered, but its choices may come from variables. */
static const struct value *options_of(struct call *call)
{
	const struct value *spec = arg(call, "argument_spec");
	const struct value *rendered = call->controller->render(call, spec);

	return rendered || spec->type != V_MAP ? rendered : spec;
}

static bool run(struct call *call)
{
	struct validation validation = { call, value_in(call->arena, value_list()) };
	const struct value *options = options_of(call);
	struct value *given = value_in(call->arena, value_map());
	struct buf *message = arena_buf(call->arena);

	if (!value_is(options, V_MAP))
		return options &&
		       call_fail_arg(call, "argument_spec", "argument_spec must be a mapping");
	MAP_EACH (option, options) {
		const struct value *value = NULL;

		if (!call->controller->variable(call, value_str(option->key).ptr, &value))
			return false;
		if (value && value->type != V_OMIT)
			map_set_key(given, value_retain(option->key), value_retain(value));
	}
	map_update(given, arg(call, "provided_arguments"));
	check_options(&validation, options, given, NULL);
	if (list_len(validation.errors) == 0) {
		result_text(call, "msg", "The arg spec validation passed");
		return true;
	}
	result_set(call, "argument_errors", value_retain(validation.errors));
	LIST_EACH (error, validation.errors)
		buf_printf(message, "\n%s", value_c(error));
	return call_fail(call, "Validation of arguments failed:%s", buf_c(message));
}

const struct module module_validate_argument_spec = {
	.name = "validate_argument_spec",
	.summary = "Check variables against an argument spec, as is done before a role.",
	.notes = "It checks type, elements, required, choices and options, and converts nothing.",
	.example = "- validate_argument_spec:\n    argument_spec:\n      port: {type: int, "
		   "required: true}\n",
	.params =
		(const struct param[]){
			{ "argument_spec", P_RAW, .required = true, .expression = true,
	                  .help = "The options." },
			{ "provided_arguments", P_DICT,
	                  .help = "Values that take the place of variables." },
			{ "validate_args_context", P_DICT,
	                  .help = "Accepted; it only labels Ansible's result." },
			{ 0 },
		},
	.returns = (const struct returned[]){ { "argument_errors", "What is wrong." }, { 0 } },
	.flags = MODULE_LOCAL | MODULE_INSTANT,
	.run = run,
};
