#include "transport/backend.h"

bool transport_cancelled(struct error *error)
{
	return error_of(error, ERROR_CANCELLED, NO_LOC, "interrupted");
}

struct connection *connection_open(const struct login *login, struct error *error)
{
	if (login->kind == LOGIN_LOCAL)
		return local_connection_open(login);
	error_format(error, ERROR_UNSUPPORTED, NO_LOC, "SSH connections are not supported");
	return NULL;
}

void connection_close(struct connection *connection)
{
	if (connection)
		connection->backend->close(connection);
}

bool connection_poll(struct connection *connection)
{
	return connection->backend->poll(connection);
}

enum channel_state channel_exchange(struct channel *channel, struct str *input, struct buf *out,
                                    struct buf *err, int64_t deadline, struct error *error)
{
	struct str nothing = { 0 };

	return channel->connection->backend->exchange(channel, input ? input : &nothing, out, err,
	                                              deadline, error);
}

void channel_send_eof(struct channel *channel)
{
	channel->connection->backend->send_eof(channel);
}

void channel_close(struct channel *channel)
{
	if (!channel)
		return;
	const struct backend *backend = channel->connection->backend;
	struct channel *terminal = channel->terminal;

	backend->close_channel(channel);
	if (terminal)
		backend->close_channel(terminal);
}
