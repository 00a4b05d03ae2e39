/* Opens a shell on a connection: through become, past login scripts, or at once. */
#include "base/clock.h"
#include "transport/become.h"
#include "transport/greeting.h"

static struct channel *open_after_greeting(struct connection *connection, bool *no_room,
                                           struct error *error)
{
	struct greeting *greeting =
		greeting_new(clock_after((int64_t)connection->timeout + SLOW_LOGIN_ALLOWANCE));
	struct arena arena = { 0 };
	const char *command =
		arena_printf(&arena, "exec %s", greeting_command(&arena, greeting, ""));
	struct channel *channel =
		greeting_start(connection, greeting, command, false, no_room, error);

	arena_free(&arena);
	return channel;
}

struct channel *channel_open(struct connection *connection, const struct become *become,
                             bool *no_room, struct error *error)
{
	*no_room = false;
	if (become)
		return become_open(connection, become, no_room, error);
	if (connection->has_login_scripts)
		return open_after_greeting(connection, no_room, error);
	return connection->backend->start(connection, "exec /bin/sh", false, no_room, error);
}
