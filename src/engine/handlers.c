#include "engine/handlers.h"

#include "base/warning.h"
#include "engine/scope.h"

/* What a handler answers to. */
struct names {
	const char *own; /* or NULL */
	const char *with_role, *with_collection;
	const struct value *topics;
};

static const struct names *names_of(struct stage *stage, const struct handler *handler)
{
	struct names *names = table_get(&stage->handler_names, ADDRESS_KEY(handler));
	const struct task *task = handler->task;
	struct error ignored;

	if (names)
		return names;

	struct arena *arena = stage->arena;
	struct scope *scope = scope_in(arena, stage->run, stage, task, NULL, &ignored);
	const struct value *topics = task_keyword(task, K_LISTEN);

	names = ARENA_NEW(arena, struct names);
	if (task->keywords[K_NAME])
		names->own = scope_label(scope, arena, task->keywords[K_NAME]);
	if (names->own && task->role) {
		names->with_role = arena_printf(arena, "%s : %s", task->role->name, names->own);
		names->with_collection =
			arena_printf(arena, "%s : %s", task->role->full_name, names->own);
	}
	names->topics = topics && scope ? scope_render(scope, arena, topics, &ignored) : NULL;
	if (!names->topics)
		names->topics = topics;
	table_put(&stage->handler_names, ADDRESS_KEY(handler), names);
	return names;
}

static bool is_called(const struct names *names, struct str name)
{
	return names->own && (str_is(name, names->own) ||
	                      (names->with_role && (str_is(name, names->with_role) ||
	                                            str_is(name, names->with_collection))));
}

static bool listens(const struct names *names, struct str name)
{
	return (value_is(names->topics, V_STRING) && str_eq(names->topics->string, name)) ||
	       list_has_string(names->topics, name);
}

/* The last list that has the name wins, and within that list the first handler. */
static void keep_strongest(struct table *best, const char *key, const struct handler *handler)
{
	const struct handler *earlier = table_get(best, str_c(key));

	if (!earlier || earlier->list != handler->list)
		table_put(best, str_c(key), handler);
}

/* Appends the one handler of that name, and each listener. Listeners of one name count as one. */
static void find_handlers(struct stage *stage, struct str name, struct vec *found)
{
	struct table called = { 0 }, listening = { 0 };
	const struct vec *all = &stage->play->handlers;

	VEC_EACH (const struct handler, handler, all) {
		const struct names *names = names_of(stage, handler);

		if (is_called(names, name))
			keep_strongest(&called, "", handler);
		if (listens(names, name) && names->own)
			keep_strongest(&listening, names->own, handler);
	}
	VEC_EACH (const struct handler, handler, all) {
		const struct names *names = names_of(stage, handler);

		if (table_get(&called, STR("")) == handler ||
		    (listens(names, name) &&
		     (!names->own || table_get(&listening, str_c(names->own)) == handler)))
			vec_push(found, handler);
	}
	table_free(&called, NULL);
	table_free(&listening, NULL);
}

static void refuse_missing(struct stage *stage, const struct value *name)
{
	struct suggestion suggestion = { .word = name->string };
	struct error error;

	error_format(
		&error, ERROR_GENERAL, name->loc,
		"The requested handler '%s' was not found: none has that name or listens for it",
		value_c(name));
	VEC_EACH (const struct handler, handler, &stage->play->handlers)
		suggest_offer(&suggestion, str_c(names_of(stage, handler)->own));
	suggest_hint(&suggestion, &error);
	if (stage->run->config->error_on_missing_handler)
		run_stop(stage->run, &error);
	else
		warn_error(&error);
}

void handlers_notify(struct stage *stage, struct host *host, const struct value *names)
{
	struct host_progress *progress = &host->state->progress;

	LIST_EACH (name, names) {
		struct vec found = { 0 };

		if (list_has_string(progress->notified, name->string))
			continue;
		find_handlers(stage, name->string, &found);
		if (found.len == 0)
			refuse_missing(stage, name);
		vec_free(&found);
		if (!progress->notified)
			progress->notified = value_list();
		list_push(progress->notified, value_retain(name));
	}
}

bool handlers_await(const struct host *host)
{
	return host->state->progress.notified || host->state->progress.pending.len;
}

/* Names are kept until now, since a role that is included later may bring a stronger handler. */
bool handlers_take(struct stage *stage, struct host *host, const struct handler *handler)
{
	struct host_progress *progress = &host->state->progress;
	struct value *names = progress->notified;
	bool waits = false;

	progress->notified = NULL;
	LIST_EACH (name, names)
		find_handlers(stage, name->string, &progress->pending);
	value_release(names);
	for (size_t i = progress->pending.len; i-- > 0;) {
		if (progress->pending.items[i] == handler) {
			vec_remove_at(&progress->pending, i);
			waits = true;
		}
	}
	return waits;
}
