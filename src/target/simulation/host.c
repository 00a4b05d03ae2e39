/* The planned hosts. They last as long as the process, so the steps of a plays file share them. */
#include "target/simulation/host.h"

#include <stdarg.h>
#include <stdlib.h>

/* A shorter name is part of too many others. */
#define MIN_RESEMBLANCE 3

static pthread_mutex_t hosts_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct table hosts_by_name;
static struct vec local_hosts;

static struct planned_host *host_named(const char *name, bool is_local)
{
	pthread_mutex_lock(&hosts_mutex);

	struct planned_host *host = table_get(&hosts_by_name, str_c(name));

	if (!host) {
		host = xcalloc(1, sizeof(*host));
		pthread_mutex_init(&host->mutex, NULL);
		node_clear(&host->root);
		host->notes = value_map();
		table_put(&hosts_by_name, str_c(name), host);
		if (is_local)
			vec_push(&local_hosts, host);
	}
	pthread_mutex_unlock(&hosts_mutex);
	return host;
}

static struct simulation *open_host(struct arena *arena, struct planned_host *host)
{
	struct simulation *simulation = ARENA_NEW(arena, struct simulation);

	pthread_mutex_lock(&host->mutex);
	*simulation = (struct simulation){ arena, host, .noted_paths = arena_vec(arena) };
	return simulation;
}

struct simulation *simulation_open(struct arena *arena, const char *name, bool is_local)
{
	/* `connection: local` takes a task of any host to this machine. */
	return open_host(arena, host_named(arena_printf(arena, "%d%s", is_local, name), is_local));
}

const char *simulation_conclude(struct simulation *simulation, bool is_changed)
{
	enum doubt doubt = simulation->doubt;

	if (doubt == DOUBT_NONE || (doubt == DOUBT_IF_UNCHANGED && is_changed) ||
	    (doubt == DOUBT_UNLESS_WRITTEN && simulation->has_written))
		return NULL;
	VEC_EACH (const char, path, simulation->noted_paths)
		simulation_add_unknown_path(simulation, path);
	return simulation->reason;
}

void simulation_close(struct simulation *simulation)
{
	pthread_mutex_unlock(&simulation->host->mutex);
}

bool planned_hosts_any_local(bool (*test)(struct simulation *simulation, struct str text),
                             struct str text)
{
	struct arena arena = { 0 };
	struct vec *hosts = arena_vec(&arena);
	bool found = false;

	pthread_mutex_lock(&hosts_mutex);
	VEC_EACH (struct planned_host, host, &local_hosts)
		vec_push(hosts, host);
	pthread_mutex_unlock(&hosts_mutex);
	VEC_EACH (struct planned_host, host, hosts) {
		struct simulation *simulation = open_host(&arena, host);

		found = found || test(simulation, text);
		simulation_close(simulation);
	}
	arena_free(&arena);
	return found;
}

void simulation_doubt(struct simulation *simulation, enum doubt doubt, const char *format, ...)
{
	va_list arguments;

	if (doubt <= simulation->doubt)
		return;
	va_start(arguments, format);
	simulation->reason = arena_own(simulation->arena, xvasprintf(format, arguments));
	va_end(arguments);
	simulation->doubt = doubt;
}

bool simulation_has_changes(const struct simulation *simulation)
{
	return simulation->host->has_changes;
}

bool simulation_is_incomplete(const struct simulation *simulation)
{
	return simulation->host->has_unknown_changes || simulation_installs_packages(simulation);
}

void simulation_add_unknown_change(struct simulation *simulation)
{
	if (!simulation->is_check_only)
		simulation->host->has_changes = simulation->host->has_unknown_changes = true;
}

void simulation_note(struct simulation *simulation, const char *subject, struct str name,
                     struct value *value)
{
	struct planned_host *host = simulation->host;

	if (simulation->is_check_only) {
		value_release(value);
		return;
	}
	if (!map_get(host->notes, subject))
		map_set(host->notes, subject, value_map());
	map_set_str(map_get(host->notes, subject), name, value);
	host->has_changes = true;
}

const struct value *simulation_notes(const struct simulation *simulation, const char *subject)
{
	return simulation ? map_get(simulation->host->notes, subject) : NULL;
}

bool simulation_installs_packages(const struct simulation *simulation)
{
	MAP_EACH (entry, simulation_notes(simulation, PLANNED_PACKAGES))
		if (entry->value->type == V_STRING)
			return true;
	return false;
}

static bool is_part_of(struct str part, struct str whole)
{
	return part.len >= MIN_RESEMBLANCE && str_find(whole, part) != STR_NOT_FOUND;
}

/* As postgres is in postgresql-15, and nginx of nginx-common in 10-nginx.conf. */
bool simulation_package_resembles(const struct simulation *simulation, struct str name)
{
	struct str stem, first_word, rest;

	str_split(name, '.', &stem, &rest);
	MAP_EACH (entry, simulation_notes(simulation, PLANNED_PACKAGES)) {
		str_split(entry->key->string, '-', &first_word, &rest);
		if (entry->value->type == V_STRING &&
		    (is_part_of(stem, entry->key->string) || is_part_of(first_word, name)))
			return true;
	}
	return false;
}
