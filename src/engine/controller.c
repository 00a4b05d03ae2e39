/* What a module may ask of the engine. Most modules run without the lock, so these take it. */
#include "engine/host_task.h"
#include "engine/included_vars.h"
#include "engine/slice_guard.h"
#include "load/inventory/address.h"

#include "base/guess.h"
#include "base/runlock.h"
#include "load/playbook/module_search.h"
#include "record/digest.h"

static struct host_task *host_task_of(const struct call *call)
{
	return (struct host_task *)((char *)call->controller -
	                            offsetof(struct host_task, controller));
}

static bool keeps_lock(const struct call *call)
{
	return host_task_of(call)->item_run->module->flags & MODULE_INSTANT || guess_is_active();
}

static struct scope *enter(const struct call *call)
{
	if (!keeps_lock(call))
		runlock_acquire();
	return host_task_of(call)->scope;
}

static bool leave(const struct call *call, bool ok)
{
	if (!keeps_lock(call))
		runlock_release();
	return ok;
}

static bool variable(struct call *call, const char *name, const struct value **out)
{
	struct scope *scope = enter(call);
	struct value *written = NULL;
	struct str key = str_c(name);
	bool is_fact = str_take_prefix(&key, "ansible_facts.");
	bool ok = mapping_get(scope->context.variables, is_fact ? STR("ansible_facts") : key,
	                      &written, call->error);

	/* A resumed run may lack some of the others. */
	if (is_fact && written)
		ok = mapping_get(value_in(call->arena, written), key, &written, call->error);

	*out = written ? scope_render(scope, call->arena, value_in(call->arena, written),
	                              call->error)
	               : NULL;
	return leave(call, ok && (*out || !written));
}

static bool target_variable(struct call *call, const char *name, const struct value **out)
{
	enter(call);
	return leave(call, scope_variable(host_task_of(call)->item_run->host_scope, call->arena,
	                                  name, out, call->error));
}

static struct value *serve_variables(struct call *call, struct str service,
                                     const struct value *question)
{
	struct value *answer =
		template_serve_variables(&enter(call)->context, service, question, call->error);

	leave(call, true);
	return answer;
}

static const struct module *find_module(struct call *call, const struct value *name)
{
	struct scope *scope = enter(call);
	const struct module *module = module_search(&scope->run->project, scope->task, name,
	                                            MODULES_ON_HOST, call->error);

	leave(call, true);
	return module;
}

static const char *module_name(const struct call *call)
{
	const struct host_task *host_task = host_task_of(call);
	const struct task *task = host_task->task_run->task;

	return call->module == task->module ? value_c(task->action) : call->module->name;
}

static struct value *describe_role(const struct role *role)
{
	struct value *map = role ? value_map() : value_null();

	if (role) {
		map_set(map, "name", value_cstring(role->name));
		map_set(map, "collection", value_cstring(role->collection));
		map_set(map, "path", value_cstring(role->path));
	}
	return map;
}

static struct value *describe_task(struct call *call)
{
	const struct host_task *host_task = host_task_of(call);
	const struct task *task = host_task->task_run->task;
	struct value *tags = run_task_tags(enter(call)->run, task, call->error), *map, *keywords;

	if (!leave(call, tags != NULL))
		return NULL;
	map_set(map = value_map(), "keywords", keywords = value_map());
	map_set(keywords, "name",
	        value_cstring(task->keywords[K_NAME] ? host_task->task_run->name : ""));
	map_set(keywords, "tags", tags);
	map_set(keywords, "register", value_cstring(value_c(task->keywords[K_REGISTER])));
	map_set(keywords, "no_log", value_bool(host_task->item_run->no_log));
	map_set(keywords, "run_once", value_bool(host_task->task_run->shares_result));
	map_set(map, "place",
	        value_printf("%s:%d", task->loc.file ? task->loc.file : "", (int)task->loc.line));
	map_set(map, "role", describe_role(task->role));
	return map;
}

static struct value *evaluate(struct call *call, const struct value *expression)
{
	struct value *value = template_evaluate(&enter(call)->context, expression, call->error);

	leave(call, true);
	return value_in(call->arena, value);
}

static struct value *render(struct call *call, const struct value *written)
{
	struct value *value = scope_render(enter(call), call->arena, written, call->error);

	leave(call, true);
	return value;
}

static bool condition(struct call *call, const struct value *text, bool *truth)
{
	return leave(call, scope_condition(enter(call), text, truth, call->error));
}

static bool render_file(struct call *call, const char *path, struct buf *out)
{
	bool ok = leave(call, template_render_file(&enter(call)->context, path, call->args, out,
	                                           call->error));

	host_task_of(call)->item_run->rendered = digest_of_text(0, buf_str(out));
	return ok;
}

static struct value *load_vars(struct call *call, const char *path)
{
	struct value *vars = included_vars_load(enter(call)->run, path, call->error);

	leave(call, true);
	return value_in(call->arena, vars);
}

static void progress(struct call *call, const char *message)
{
	const struct host_task *host_task = host_task_of(call);

	if (!host_task->item_run->no_log && !guess_is_active())
		report_progress(&host_task->task_run->shown, host_task->host->name, message);
}

static bool add_host(struct call *call, struct str name, const struct value *groups,
                     const struct value *vars)
{
	bool changed = false;
	bool ok = inventory_add_host(enter(call)->run->inventory, name, groups, vars, &changed,
	                             call->error);

	struct value *added = value_map(), *shown = value_copy(vars);
	struct address address;

	address_parse(name, false, &address);
	if (address.port != 0)
		map_set(shown, "ansible_ssh_port", value_int(address.port));
	map_set(added, "host_name", value_string(address.host));
	map_set(added, "groups", value_retain(groups));
	map_set(added, "host_vars", shown);
	result_set(call, "add_host", added);
	result_bool(call, "changed", changed);
	return leave(call, ok);
}

static bool add_to_group(struct call *call, struct str group, const struct value *parents)
{
	struct scope *scope = enter(call);
	bool changed = false;
	bool ok = inventory_add_to_group(scope->run->inventory, scope->host, group, parents,
	                                 &changed, call->error);

	slice_guard_note_group(scope->run, group, parents);
	result_bool(call, "changed", changed);
	return leave(call, ok);
}

/* Numbers add up, texts and lists grow, and mappings merge. */
static struct value *aggregated(const struct value *old, const struct value *more)
{
	int64_t sum;

	if (!old || old->type != more->type)
		return value_retain(more);
	if (old->type == V_INT && !__builtin_add_overflow(old->integer, more->integer, &sum))
		return value_int(sum);
	if (old->type == V_FLOAT)
		return value_float(old->number + more->number);
	if (old->type == V_STRING)
		return value_printf("%s%s", value_c(old), value_c(more));
	if (old->type != V_LIST)
		return value_merge(old, more);

	struct value *list = value_copy(old);

	list_extend(list, more);
	return list;
}

static void set_stats(struct call *call, const struct value *data, bool per_host, bool aggregate)
{
	struct run *run = enter(call)->run;
	const char *owner = per_host ? call->host : RUN_STATS;
	struct value *stats = map_get(run->stats, owner);

	if (!stats)
		map_set(run->stats, owner, stats = value_map());
	MAP_EACH (entry, data)
		map_set_key(stats, value_retain(entry->key),
		            aggregated(aggregate ? map_get_key(stats, entry->key) : NULL,
		                       entry->value));
	leave(call, true);
}

const struct controller engine_controller = {
	.variable = variable,
	.target_variable = target_variable,
	.serve_variables = serve_variables,
	.find_module = find_module,
	.module_name = module_name,
	.describe_task = describe_task,
	.evaluate = evaluate,
	.render = render,
	.condition = condition,
	.render_file = render_file,
	.load_vars = load_vars,
	.progress = progress,
	.add_host = add_host,
	.add_to_group = add_to_group,
	.set_stats = set_stats,
};
