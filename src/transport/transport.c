/* Hands each call on a connection or a channel to its backend. */
#include "transport/backend.h"
#include "transport/greeting.h"

struct connection *connection_open(const struct login *login, struct error *error)
{
	if (login->kind == LOGIN_LOCAL)
		return local_connection_open(login);
	return remote_connection_open(login, error);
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

void connection_outlast_cancel(struct connection *connection)
{
	connection->outlasts_cancel = true;
}

enum forward_outcome connection_forward(struct connection *connection, const char *host, int port,
                                        int64_t deadline, int *socket, struct error *error)
{
	return connection->backend->forward(connection, host, port, deadline, socket, error);
}

struct watch connection_watch(struct connection *connection)
{
	return connection->backend->watch(connection);
}

enum channel_state channel_exchange(struct channel *channel, struct str *input, struct buf *out,
                                    struct buf *err, int64_t deadline, struct error *error)
{
	struct str nothing = { 0 };

	if (!input)
		input = &nothing;
	if (channel->greeting)
		return greeting_skip(channel, input, out, err, deadline, error);
	return channel->connection->backend->exchange(channel, input, out, err, deadline, error);
}

void channel_send_eof(struct channel *channel)
{
	channel->connection->backend->send_eof(channel);
}

void channel_close(struct channel *channel)
{
	if (!channel)
		return;
	struct channel *terminal = channel->terminal;
	struct greeting *greeting = channel->greeting;

	channel->connection->backend->close_channel(channel);
	greeting_free(greeting);
	channel_close(terminal);
}
