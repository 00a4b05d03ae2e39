/* What the rest of prov calls. The work is done in lua/main.lua. */
#include "base/file.h"
#include "template/bridge.h"

#include <string.h>

bool template_is_template(const struct value *value)
{
	if (!value_is(value, V_STRING) || !value->trusted)
		return false;

	const char *end = value->string.ptr + value->string.len;

	/* The NUL after a string makes at[1] safe to read. */
	for (const char *at = value->string.ptr; (at = memchr(at, '{', (size_t)(end - at))); at++)
		if (at[1] == '{' || at[1] == '%' || at[1] == '#')
			return true;
	return str_has_prefix(value->string, "#jinja2:");
}

/* Gives a result, or the error in its stead, the place of what it came from. */
static struct value *placed(struct value *result, struct loc loc, struct error *error)
{
	if (!result) {
		error_place(error, loc);
		return NULL;
	}
	if (result->is_prefix) {
		struct value *shared = result;

		result = value_extended(shared, NULL);
		value_release(shared);
	} else if (value_is_sequence(result) || result->type == V_MAP) {
		value_unshare(&result);
	}
	if (atomic_load(&result->references) == 1)
		result->loc = loc;
	return result;
}

/* Adds a rendered item to a list, or to a map under `key`, unless it is omitted. */
static bool add_rendered(const struct render_context *context, struct value *container,
                         const struct value *key, const struct value *item, struct error *error)
{
	struct value *rendered = template_render(context, item, error);

	if (!rendered)
		return false;
	if (rendered->type == V_OMIT)
		value_release(rendered);
	else if (key)
		map_set_key(container, value_retain(key), rendered);
	else
		list_push(container, rendered);
	return true;
}

static struct value *render_container(const struct render_context *context,
                                      const struct value *value, struct error *error)
{
	struct value *result = value->type == V_MAP ? value_map() : value_list();
	bool ok = true;

	MAP_EACH (entry, value)
		ok = ok && add_rendered(context, result, entry->key, entry->value, error);
	LIST_EACH (item, value)
		ok = ok && add_rendered(context, result, NULL, item, error);
	result->loc = value->loc;
	if (ok)
		return result;
	value_release(result);
	return NULL;
}

struct value *template_render(const struct render_context *context, const struct value *value,
                              struct error *error)
{
	if (value->type == V_OMIT || value_is_final(value))
		return value_retain(value);
	if (value->type == V_VAULT)
		return value_decrypt(value, error);
	if (value->type == V_MAP || value_is_sequence(value))
		return render_container(context, value, error);
	if (value->secrecy && !template_is_template(value)) {
		secret_notice(value);
		return value_retain(value);
	}

	/* Only Lua makes a secret of what a secret template gives. */
	struct value *result =
		value->secrecy ? NULL : shortcut_render(context->variables, value_str(value), NULL);

	if (!result)
		result = bridge_call(context, "render", value, NULL, error);
	return placed(result, value->loc, error);
}

struct value *template_evaluate(const struct render_context *context, const struct value *text,
                                struct error *error)
{
	return placed(bridge_call(context, "evaluate", text, NULL, error), text->loc, error);
}

bool template_condition(const struct render_context *context, const struct value *condition,
                        bool *holds, struct error *error)
{
	if (condition->type == V_BOOL) {
		*holds = condition->boolean;
		return true;
	}

	struct value *result = bridge_call(context, "condition", condition, NULL, error);

	if (!result)
		return error_place(error, condition->loc);
	*holds = value_truthy(result);
	value_release(result);
	return true;
}

bool template_guards_partial(const struct render_context *context, const struct value *condition)
{
	struct render_context no_lookups = *context;
	struct error ignored;

	no_lookups.forbids_lookups = true;

	struct value *result =
		bridge_call(&no_lookups, "guards_partial", condition, NULL, &ignored);
	bool guards = value_truthy(result);

	value_release(result);
	return guards;
}

/* For the entries whose first argument is a name or a path. */
static struct value *call_with_name(const struct render_context *context, const char *entry,
                                    const char *name, const struct value *second,
                                    struct error *error)
{
	struct value *first = value_cstring(name);
	struct value *result = bridge_call(context, entry, first, second, error);

	value_release(first);
	return result;
}

bool template_render_file(const struct render_context *context, const char *path,
                          const struct value *options, struct buf *out, struct error *error)
{
	struct value *name = value_cstring(path);
	struct value *rest = bridge_run(&(struct render){ .context = context, .out = out },
	                                "render_file", name, options, error);
	bool ok = rest != NULL;

	if (ok)
		buf_add(out, value_str(rest));
	value_release(name);
	value_release(rest);
	return ok;
}

struct value *template_lookup(const struct render_context *context, const char *name,
                              const struct value *terms, const char *subdirectory,
                              struct error *error)
{
	struct value *request = value_list();

	list_push(request, value_cstring(name));
	list_push(request, value_cstring(subdirectory));
	struct value *items = bridge_call(context, "lookup", request, terms, error);
	value_release(request);
	return placed(items, terms->loc, error);
}

/* Most projects have no such directory, and then Lua need not start. */
static bool load_plugin_directory(const char *family, const struct value *directory,
                                  struct error *error)
{
	if (!file_is_directory(value_c(directory)))
		return true;

	struct value *done = call_with_name(NULL, "load_plugins", family, directory, error);
	bool ok = done != NULL;

	value_release(done);
	return ok;
}

static const char *const plugin_families[] = { "filter", "test", "lookup" };

bool template_load_plugins(const char *directory, struct error *error)
{
	bool ok = true;

	derived_forget(); /* a plugin may take the name of a filter */
	for (size_t i = 0; ok && i < COUNT_OF(plugin_families); i++) {
		struct value *plugins =
			value_printf("%s/%s_plugins", directory, plugin_families[i]);

		ok = load_plugin_directory(plugin_families[i], plugins, error);
		value_release(plugins);
	}
	return ok;
}

bool template_configure(const struct template_settings *settings, struct error *error)
{
	const struct value *directories[] = { settings->filter_plugins, settings->test_plugins,
		                              settings->lookup_plugins };

	bridge_set_managed_text(settings->ansible_managed);
	bridge_set_settings(settings->by_key);
	for (size_t i = 0; i < COUNT_OF(plugin_families); i++)
		LIST_EACH (directory, directories[i])
			if (!load_plugin_directory(plugin_families[i], directory, error))
				return false;
	return true;
}

struct value *template_reference(const char *family, struct error *error)
{
	return call_with_name(NULL, "reference", family, NULL, error);
}

/* Takes over the list of problems. If that is NULL, `error` is the one problem. */
static void report_problems(struct value *problems, struct error *error,
                            template_problem_fn *report, void *state)
{
	if (!problems)
		report(state, error);
	LIST_EACH (problem, problems) {
		bridge_read_error(problem, error);
		report(state, error);
	}
	value_release(problems);
}

void template_check(const struct value *value, enum template_form form, template_problem_fn *report,
                    void *state)
{
	bool is_condition = form == TEMPLATE_CONDITION && value_is(value, V_STRING);
	struct error error;

	LIST_EACH (item, value)
		template_check(item, form, report, state);
	MAP_EACH (entry, value)
		template_check(entry->value, TEMPLATE_VALUE, report, state);
	if (is_condition ? !value->trusted
	                 : !template_is_template(value) || shortcut_is_simple(value->string))
		return;
	report_problems(bridge_call(NULL, is_condition ? "check_condition" : "check_value", value,
	                            NULL, &error),
	                &error, report, state);
}

void template_check_file(const char *path, const struct value *options, template_problem_fn *report,
                         void *state)
{
	struct error error;

	report_problems(call_with_name(NULL, "check_file", path, options, &error), &error, report,
	                state);
}

struct value *template_reads(const struct value *text, enum template_form form)
{
	struct error ignored;
	struct value *reads =
		bridge_call(NULL, form == TEMPLATE_CONDITION ? "condition_reads" : "value_reads",
	                    text, NULL, &ignored);

	return reads ? reads : value_list();
}

struct value *template_file_reads(const char *path, const struct value *options)
{
	struct error ignored;
	struct value *reads = call_with_name(NULL, "file_reads", path, options, &ignored);

	return reads ? reads : value_list();
}
