#include "engine/withheld.h"

#include "base/guess.h"
#include "base/words.h"

#include <stdlib.h>

struct stand_in {
	struct run *run;
	char *task;
	struct loc loc;
};

static _Thread_local int tolerance;

void withheld_tolerate(bool tolerates)
{
	tolerance += tolerates ? 1 : -1;
}

static bool refuse(const struct stand_in *stand_in, struct error *error)
{
	struct arena arena = { 0 };

	error_format(error, ERROR_GENERAL, stand_in->loc,
	             "cannot resume: a value from the task '%s' is needed, and was not recorded, "
	             "as it may be secret or is too large",
	             stand_in->task);
	error_hint(error, "in place of --resume, give --start-at-task %s",
	           words_quoted(&arena, stand_in->task));
	arena_free(&arena);
	if (!tolerance && !guess_is_active())
		run_stop(stand_in->run, error);
	return false;
}

static bool stand_in_get(void *state, struct str key, struct value **out, struct error *error)
{
	(void)key;
	*out = NULL;
	return refuse(state, error);
}

static struct value *stand_in_keys(void *state, struct error *error)
{
	refuse(state, error);
	return NULL;
}

static void stand_in_free(void *state)
{
	free(((struct stand_in *)state)->task);
	free(state);
}

static const struct view_type stand_in_type = { stand_in_get, stand_in_keys, stand_in_free };

struct value *withheld_new(struct run *run, const char *task, struct loc loc)
{
	struct stand_in *stand_in = xmalloc(sizeof(*stand_in));

	*stand_in = (struct stand_in){ run, xstrdup(task), loc };
	return value_view(&stand_in_type, stand_in);
}

static bool is_stand_in(const struct value *value)
{
	return value_is(value, V_VIEW) && value->view.type == &stand_in_type;
}

static bool guarded_get(void *map, struct str key, struct value **out, struct error *error)
{
	*out = value_retain(map_get_str(map, key));
	return withheld_check(out, error);
}

static struct value *guarded_keys(void *map, struct error *error)
{
	struct value *keys = value_list();

	(void)error;
	MAP_EACH (entry, map)
		list_push(keys, value_retain(entry->key));
	return keys;
}

static void guarded_free(void *map)
{
	value_release(map);
}

/* Takes over the value. */
static struct value *guarded(struct value *value)
{
	static const struct view_type type = { guarded_get, guarded_keys, guarded_free };

	MAP_EACH (entry, value) {
		if (is_stand_in(entry->value))
			return value_view(&type, value);
	}
	return value;
}

void withheld_guard_members(struct value *value)
{
	MAP_EACH (entry, value) {
		withheld_guard_members(entry->value);
		((struct map_entry *)entry)->value = guarded(entry->value);
	}
}

void withheld_refuse(const struct value *stand_in)
{
	struct error error;

	refuse(stand_in->view.state, &error);
}

bool withheld_check(struct value **value, struct error *error)
{
	if (!is_stand_in(*value)) {
		*value = guarded(*value);
		return true;
	}
	refuse((*value)->view.state, error);
	value_release(*value);
	*value = NULL;
	return false;
}
