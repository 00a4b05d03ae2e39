#include "engine/handlers.h"

#include "base/warning.h"
#include "engine/identity.h"
#include "engine/scope.h"

/* The names that notify a handler. */
struct handler_names {
	const struct handler *handler;
	const char *own; /* or NULL */
	const char *with_role, *with_collection;
	struct value *topics; /* a list, with each also under its role's names */
};

static void add_topics(struct value *topics, const struct value *given, const struct role *role)
{
	LIST_EACH (item, given)
		add_topics(topics, item, role);
	if (!value_is(given, V_STRING))
		return;
	if (template_is_template(given))
		warn_at(given->loc,
		        "listen is not a template: this topic is taken as it is written");
	list_push(topics, value_retain(given));
	if (role) {
		list_push(topics, value_printf("%s : %s", role->name, value_c(given)));
		list_push(topics, value_printf("%s : %s", role->full_name, value_c(given)));
	}
}

static const struct handler_names *names_of(struct play_run *play_run,
                                            const struct handler *handler)
{
	const struct task *task = handler->task;
	struct arena *arena = play_run->arena;
	struct error ignored;
	struct scope *scope = scope_in(arena, play_run->run, play_run, task, NULL, &ignored);
	struct handler_names *names = ARENA_NEW(arena, struct handler_names);

	names->handler = handler;
	if (task->keywords[K_NAME])
		names->own = scope_label(scope, arena, task->keywords[K_NAME]);
	if (names->own && task->role) {
		names->with_role = arena_printf(arena, "%s : %s", task->role->name, names->own);
		names->with_collection =
			arena_printf(arena, "%s : %s", task->role->full_name, names->own);
	}
	names->topics = value_in(arena, value_list());
	add_topics(names->topics, task_keyword(task, K_LISTEN), task->role);
	return names;
}

static void index_name(struct play_run *play_run, struct str name,
                       const struct handler_names *names)
{
	struct vec *matching = table_get(&play_run->handlers_by_name, name);

	if (!matching)
		table_put(&play_run->handlers_by_name, name, matching = arena_vec(play_run->arena));
	if (matching->len == 0 || matching->items[matching->len - 1] != names)
		vec_push(matching, names);
}

/* Includes add handlers as the play goes on. A lookup in a name may let another host get here. */
static void index_new_handlers(struct play_run *play_run)
{
	while (play_run->handler_names.len < play_run->play->handlers.len) {
		size_t position = play_run->handler_names.len;
		const struct handler_names *names =
			names_of(play_run, play_run->play->handlers.items[position]);
		const char *spellings[] = { names->own, names->with_role, names->with_collection };

		if (position < play_run->handler_names.len)
			continue;
		vec_push(&play_run->handler_names, names);
		for (size_t i = 0; i < COUNT_OF(spellings) && spellings[i]; i++)
			index_name(play_run, str_c(spellings[i]), names);
		LIST_EACH (topic, names->topics)
			index_name(play_run, value_str(topic), names);
	}
}

static bool has_name(const struct handler_names *names, struct str name)
{
	return names->own && (str_is(name, names->own) ||
	                      (names->with_role && (str_is(name, names->with_role) ||
	                                            str_is(name, names->with_collection))));
}

static bool listens(const struct handler_names *names, struct str name)
{
	return list_has_string(names->topics, name);
}

/* The last list that has the name wins, and within that list the first handler. */
static void keep_strongest(struct table *best, const char *key, const struct handler *handler)
{
	const struct handler *earlier = table_get(best, str_c(key));

	if (!earlier || earlier->list != handler->list)
		table_put(best, str_c(key), handler);
}

/* Appends the one handler of that name, and each listener. Listeners of one name count as one. */
static void find_handlers(struct play_run *play_run, struct str name, struct vec *found)
{
	struct table called = { 0 }, listening = { 0 };
	const struct vec *matching;

	index_new_handlers(play_run);
	matching = table_get(&play_run->handlers_by_name, name);
	if (!matching)
		return;
	VEC_EACH (const struct handler_names, names, matching) {
		if (has_name(names, name))
			keep_strongest(&called, "", names->handler);
		if (listens(names, name) && names->own)
			keep_strongest(&listening, names->own, names->handler);
	}
	VEC_EACH (const struct handler_names, names, matching) {
		const struct handler *handler = names->handler;

		if (table_get(&called, STR("")) == handler ||
		    (listens(names, name) &&
		     (!names->own || table_get(&listening, str_c(names->own)) == handler)))
			vec_push(found, handler);
	}
	table_free(&called, NULL);
	table_free(&listening, NULL);
}

static void refuse_missing(struct play_run *play_run, const struct value *name)
{
	struct suggestion suggestion = { .word = name->string };
	struct error error;

	error_format(
		&error, ERROR_GENERAL, name->loc,
		"The requested handler '%s' was not found: none has that name or listens for it",
		value_c(name));
	VEC_EACH (const struct handler_names, names, &play_run->handler_names)
		suggest_offer(&suggestion, str_c(names->own));
	suggest_hint(&suggestion, &error);
	if (play_run->run->config->error_on_missing_handler)
		run_stop(play_run->run, &error);
	else
		warn_error(&error);
}

void handlers_notify(struct play_run *play_run, struct host *host, const struct value *names)
{
	struct host_progress *progress = &host->state->progress;

	LIST_EACH (name, names) {
		struct vec found = { 0 };

		if (map_get_key(progress->notified, name))
			continue;
		find_handlers(play_run, name->string, &found);
		/* In a plan, an include that was not opened may bring it. */
		if (found.len == 0 && !play_run->run->has_unopened_includes)
			refuse_missing(play_run, name);
		vec_free(&found);
		if (!progress->notified)
			progress->notified = value_map();
		map_set_key(progress->notified, value_retain(name), value_null());
	}
}

void handlers_may_notify(struct host *host, const struct value *names)
{
	struct host_progress *progress = &host->state->progress;

	LIST_EACH (name, names) {
		if (!progress->maybe_notified)
			progress->maybe_notified = value_map();
		map_set_key(progress->maybe_notified, value_retain(name), value_null());
	}
}

bool handlers_await(const struct host *host)
{
	const struct host_progress *progress = &host->state->progress;

	return progress->notified || progress->maybe_notified || progress->pending_count;
}

/* Returns whether that changed anything. */
static bool set_pending(struct host_progress *progress, const struct handler *handler, bool pending)
{
	if (pending == (table_get(&progress->pending, ADDRESS_KEY(handler)) != NULL))
		return false;
	table_put(&progress->pending, ADDRESS_KEY(handler), pending ? handler : NULL);
	progress->pending_count += pending ? 1 : -1;
	return true;
}

/* Names are kept until now, since a role that is included later may bring a stronger handler. */
static void resolve_names(struct play_run *play_run, struct host_progress *progress, bool is_sure)
{
	struct value **waiting = is_sure ? &progress->notified : &progress->maybe_notified;
	struct value *names = *waiting;
	struct vec found = { 0 };

	*waiting = NULL;
	MAP_EACH (entry, names)
		find_handlers(play_run, entry->key->string, &found);
	VEC_EACH (const struct handler, notified, &found) {
		bool is_new = set_pending(progress, notified, true);

		if (is_sure ? progress->doubted.len > 0 : is_new)
			table_put(&progress->doubted, ADDRESS_KEY(notified),
			          is_sure ? NULL : notified);
	}
	vec_free(&found);
	value_release(names);
}

bool handlers_take(struct play_run *play_run, struct host *host, const struct handler *handler)
{
	struct host_progress *progress = &host->state->progress;

	resolve_names(play_run, progress, false);
	resolve_names(play_run, progress, true);
	progress->is_handler_doubted = table_get(&progress->doubted, ADDRESS_KEY(handler));
	return set_pending(progress, handler, false);
}

const char *handlers_find_name(struct play_run *play_run, uint64_t identity)
{
	index_new_handlers(play_run);
	VEC_EACH (const struct handler_names, names, &play_run->handler_names) {
		const char *spellings[] = { names->own, names->with_role, names->with_collection };

		for (size_t i = 0; i < COUNT_OF(spellings) && spellings[i]; i++) {
			if (identity_of_handler(str_c(spellings[i])) == identity)
				return spellings[i];
		}
		LIST_EACH (topic, names->topics) {
			if (identity_of_handler(topic->string) == identity)
				return value_c(topic);
		}
	}
	return NULL;
}

bool handlers_name_notifies(struct play_run *play_run, struct str name, const struct task *task)
{
	struct vec found = { 0 };
	bool notifies = false;

	find_handlers(play_run, name, &found);
	VEC_EACH (const struct handler, handler, &found)
		notifies = notifies || handler->task == task;
	vec_free(&found);
	return notifies;
}

bool handlers_is_last(struct play_run *play_run, const struct host *host, struct str name,
                      const struct handler *handler)
{
	const struct host_progress *progress = &host->state->progress;
	struct vec found = { 0 };

	find_handlers(play_run, name, &found);

	bool is_last = vec_contains(&found, handler) && !map_get_str(progress->notified, name);

	VEC_EACH (const struct handler, other, &found)
		is_last = is_last && !table_get(&progress->pending, ADDRESS_KEY(other));
	vec_free(&found);
	return is_last;
}
