#include "python/callbacks.h"

#include "base/file.h"
#include "base/regex.h"
#include "base/warning.h"
#include "python/ansible.h"
#include "python/request.h"
#include "python/state.h"

#include <pthread.h>

#define TIMING "profile_tasks,profile_roles,timer"
#define JSON_OUTPUT "json,jsonl"
/* prov's own output stands for these. */
#define DISPLAY_ONLY                                                                               \
	TIMING ",default,minimal,oneline,yaml,debug,dense,unixy,skippy,actionable,selective,"      \
	       "counter_enabled,"                                                                  \
	       "default_without_diff,diy,full_skip,null,stderr,tasks_only,timestamp"
#define NOT_AUTOMATIC "CALLBACK_TYPE *= *.stdout|CALLBACK_NEEDS_(ENABLED|WHITELIST) *= *True"

static struct {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	pthread_t thread;
	struct value *arguments, *events; /* `events` is NULL once nothing reads it */
	void (*print)(struct str text);
	bool is_last;
} queue = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };

static bool is_among(const char *name, const char *names)
{
	struct str before, last;

	str_split_last(str_c(name), '.', &before, &last);
	return last.len && str_in_words(last, names);
}

bool callbacks_replace_output(void)
{
	bool replaces = is_among(python_lock()->settings.stdout_callback, JSON_OUTPUT);

	python_unlock();
	return replaces;
}

bool callbacks_ask_for_profile(void)
{
	const struct value *enabled = python_lock()->settings.callbacks_enabled;
	bool asks = false;

	LIST_EACH (name, enabled)
		asks = asks || is_among(value_c(name), TIMING);
	python_unlock();
	return asks;
}

/* A project's own plugin of that name comes before Ansible's. */
static bool is_ansibles_junit(const struct value *name, const struct value *own)
{
	return str_is(value_str(name), "ansible.builtin.junit") ||
	       (str_in_words(value_str(name), "junit,ansible.legacy.junit") &&
	        !map_get(own, "junit"));
}

bool callbacks_ask_for_junit(void)
{
	const struct python_settings *settings = &python_lock()->settings;
	struct arena arena = { 0 };
	bool asks = false;

	LIST_EACH (name, settings->callbacks_enabled) {
		if (is_among(value_c(name), "junit"))
			asks |= is_ansibles_junit(name,
			                          python_plugin_files(&arena, "callback_plugins",
			                                              settings->callback_path));
	}
	python_unlock();
	arena_free(&arena);
	return asks;
}

/* Read as text, so that one which is not enabled starts no Python. */
static bool runs_unasked(struct arena *arena, const char *path)
{
	struct buf *text = arena_buf(arena);
	struct error ignored;
	struct regex *regex = regex_compile(arena, STR(NOT_AUTOMATIC), 0, &ignored);

	return file_read(path, text, &ignored) && str_contains(buf_str(text), "CallbackModule") &&
	       regex_run(regex, buf_str(text), REGEX_SEARCH, &ignored) != REGEX_MATCHED;
}

struct value *callbacks_wanted(void)
{
	const struct python_settings *settings = &python_lock()->settings;
	struct arena arena = { 0 };
	struct value *names = value_in(&arena, value_list());
	const struct value *own =
		python_plugin_files(&arena, "callback_plugins", settings->callback_path);

	if (callbacks_replace_output())
		list_push(names, value_cstring(settings->stdout_callback));
	LIST_EACH (name, settings->callbacks_enabled) {
		if (!is_among(value_c(name), DISPLAY_ONLY "," JSON_OUTPUT) &&
		    !is_ansibles_junit(name, own))
			list_push(names, value_retain(name));
	}
	MAP_EACH (entry, own) {
		if (!list_has_string(names, value_str(entry->key)) &&
		    runs_unasked(&arena, value_c(entry->value)))
			list_push(names, value_retain(entry->key));
	}
	LIST_EACH (name, names)
		python_note_use("callback", value_str(name));
	python_unlock();
	names = list_len(names) ? value_retain(names) : NULL;
	arena_free(&arena);
	return names;
}

/* Their one question: the next events, which are none at the end. */
static struct value *serve(void *state, struct str service, const struct value *question,
                           struct error *error)
{
	struct str printed = value_str(map_get(question, "printed"));
	struct value *events;

	(void)state, (void)service, (void)error;
	if (printed.len)
		queue.print(printed);
	pthread_mutex_lock(&queue.lock);
	while (list_len(queue.events) == 0 && !queue.is_last)
		pthread_cond_wait(&queue.changed, &queue.lock);
	events = queue.events;
	queue.events = value_list();
	pthread_mutex_unlock(&queue.lock);
	return events;
}

static void warn_of_failure(struct error *error)
{
	error_prefix(error, "the callback plugins get no more of this run");
	if (error->kind != ERROR_CANCELLED)
		warn_error(error);
}

static void *deliver(void *unused)
{
	struct error error;
	struct value *result = python_request(
		&(struct python_request){ "callbacks.run", queue.arguments, serve }, &error);

	if (!result)
		warn_of_failure(&error);
	value_release(result);
	pthread_mutex_lock(&queue.lock);
	value_release(queue.events);
	queue.events = NULL;
	pthread_mutex_unlock(&queue.lock);
	return unused;
}

bool callbacks_start(const char *playbook, void (*print)(struct str text))
{
	struct value *wanted = callbacks_wanted();
	struct error error;

	if (!wanted)
		return false;
	if (!ansible_find(&error)) {
		error_prefix(&error, "the callback plugin '%s' does not run",
		             value_c(list_at(wanted, 0)));
		warn_error(&error);
		value_release(wanted);
		return false;
	}
	map_set(queue.arguments = value_map(), "wanted", wanted);
	map_set(queue.arguments, "playbook", value_cstring(playbook));
	queue.events = value_list();
	queue.print = print;
	queue.is_last = false;
	if (pthread_create(&queue.thread, NULL, deliver, NULL) != 0)
		out_of_memory();
	return true;
}

void callbacks_add_event(const struct value *event)
{
	pthread_mutex_lock(&queue.lock);
	if (queue.events)
		list_push(queue.events, value_retain(event));
	pthread_cond_signal(&queue.changed);
	pthread_mutex_unlock(&queue.lock);
}

void callbacks_finish(void)
{
	pthread_mutex_lock(&queue.lock);
	queue.is_last = true;
	pthread_cond_signal(&queue.changed);
	pthread_mutex_unlock(&queue.lock);
	pthread_join(queue.thread, NULL);
	value_release(queue.arguments);
}
