#include "base/unknown.h"

#include <stdlib.h>

struct unknown {
	struct value *known; /* NULL if not even the type is */
	struct value *reason;
};

static bool refuse(const struct unknown *unknown, struct error *error)
{
	return error_of(error, ERROR_UNKNOWN, NO_LOC, "%s", value_c(unknown->reason));
}

static bool get(void *state, struct str key, struct value **out, struct error *error)
{
	const struct unknown *unknown = state;
	const struct value *found = map_get_str(unknown->known, key);

	*out = value_is(found, V_OMIT) ? NULL : value_retain(found);
	return found || refuse(unknown, error);
}

static struct value *keys(void *state, struct error *error)
{
	refuse(state, error);
	return NULL;
}

static void release(void *state)
{
	struct unknown *unknown = state;

	value_release(unknown->known);
	value_release(unknown->reason);
	free(unknown);
}

static const struct view_type type = { get, keys, release };

struct value *value_partly_known(const struct value *known, const char *reason)
{
	struct unknown *unknown = xmalloc(sizeof(*unknown));

	*unknown = (struct unknown){ value_retain(known), value_cstring(reason) };
	return value_view(&type, unknown);
}

struct value *value_unknown(const char *reason)
{
	return value_partly_known(NULL, reason);
}

bool value_require_known(const struct value *value, struct error *error)
{
	const struct unknown *unknown =
		value_is(value, V_VIEW) && value->view.type == &type ? value->view.state : NULL;

	return !unknown || unknown->known || refuse(unknown, error);
}
