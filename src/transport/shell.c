#include "base/clock.h"
#include "transport/backend.h"

struct channel *channel_open(struct connection *connection, const struct become *become,
                             bool *no_room, struct error *error)
{
	*no_room = false;
	if (become) {
		error_format(error, ERROR_UNSUPPORTED, NO_LOC, "become is not supported");
		return NULL;
	}
	struct channel *channel =
		connection->backend->start(connection, "exec /bin/sh", false, no_room, error);

	if (channel)
		channel->ready = true;
	return channel;
}
