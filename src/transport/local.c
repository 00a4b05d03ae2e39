/* The backend for the controller itself: each channel is a child on pipes or on a terminal. */
#include "base/clock.h"
#include "transport/backend.h"
#include "transport/child.h"
#include "transport/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define READ_SIZE 65536

enum { INPUT, OUTPUT, ERRORS, STREAMS };

struct local_channel {
	struct channel base;
	pid_t child;
	int fds[STREAMS]; /* our ends; -1 once closed */
};

static bool start_on_pipes(struct local_channel *channel, const char *command, struct error *error)
{
	int theirs[STREAMS] = { -1, -1, -1 };
	int made = 0;

	for (int ends[2]; made < STREAMS && pipe2(ends, O_CLOEXEC) == 0; made++) {
		channel->fds[made] = ends[made == INPUT];
		theirs[made] = ends[made != INPUT];
		fcntl(channel->fds[made], F_SETFL, O_NONBLOCK);
	}
	if (made == STREAMS)
		channel->child = child_start(command, theirs, error);
	else
		error_format(error, ERROR_GENERAL, NO_LOC, "cannot make a pipe: %s",
		             strerror(errno));
	for (int i = 0; i < STREAMS; i++)
		close_fd(&theirs[i]);
	return channel->child > 0;
}

static bool start_on_terminal(struct local_channel *channel, const char *command,
                              struct error *error)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
	char path[64];

	channel->fds[INPUT] = master;
	if (master >= 0 && unlockpt(master) == 0 && ptsname_r(master, path, sizeof(path)) == 0)
		channel->fds[OUTPUT] = fcntl(master, F_DUPFD_CLOEXEC, 0);
	if (channel->fds[OUTPUT] < 0)
		return error_set(error, "cannot make a terminal: %s", strerror(errno));
	channel->child = child_start_on_terminal(command, path, error);
	return channel->child > 0;
}

static void local_close_channel(struct channel *base)
{
	struct local_channel *channel = (struct local_channel *)base;

	for (int i = 0; i < STREAMS; i++)
		close_fd(&channel->fds[i]);
	/* A shell ends with its input; a become program that is stuck may not. */
	if (channel->child > 0 && base->greeting) {
		kill(-channel->child, SIGTERM);
		kill(-channel->child, SIGCONT);
	}
	if (channel->child > 0)
		child_forget(channel->child);
	free(channel);
}

static struct channel *local_start(struct connection *connection, const char *command,
                                   bool terminal, bool *no_room, struct error *error)
{
	struct local_channel *channel = xmalloc(sizeof(*channel));

	*no_room = false;
	*channel = (struct local_channel){ .base.connection = connection, .fds = { -1, -1, -1 } };
	if ((terminal ? start_on_terminal : start_on_pipes)(channel, command, error))
		return &channel->base;
	local_close_channel(&channel->base);
	return NULL;
}

static void send_input(int *fd, struct str *input)
{
	ssize_t sent = write(*fd, input->ptr, input->len);

	if (sent >= 0)
		*input = str_from(*input, (size_t)sent);
	else if (errno != EAGAIN && errno != EINTR)
		close_fd(fd);
}

static void receive(int *fd, struct buf *into)
{
	char bytes[READ_SIZE];
	ssize_t got = read(*fd, bytes, sizeof(bytes));

	if (got > 0)
		buf_add(into, (struct str){ bytes, (size_t)got });
	else if (got == 0 || (errno != EAGAIN && errno != EINTR))
		close_fd(fd);
}

static enum channel_state local_exchange(struct channel *base, struct str *input, struct buf *out,
                                         struct buf *err, int64_t deadline, struct error *error)
{
	int *fds = ((struct local_channel *)base)->fds;
	size_t unsent = input->len, received = out->len + err->len;

	while (fds[OUTPUT] >= 0 || fds[ERRORS] >= 0) {
		struct pollfd waits[] = {
			{ input->len > 0 ? fds[INPUT] : -1, POLLOUT, 0 },
			{ fds[OUTPUT], POLLIN, 0 },
			{ fds[ERRORS], POLLIN, 0 },
			{ cancel_fd(), POLLIN, 0 },
		};

		poll(waits, COUNT_OF(waits), clock_until(deadline));
		if (cancel_requested()) {
			error_cancelled(error);
			return CHANNEL_FAILED;
		}
		if (waits[INPUT].revents)
			send_input(&fds[INPUT], input);
		if (waits[OUTPUT].revents)
			receive(&fds[OUTPUT], out);
		if (waits[ERRORS].revents)
			receive(&fds[ERRORS], err);
		if (input->len != unsent || out->len + err->len != received ||
		    clock_until(deadline) == 0)
			return CHANNEL_OPEN;
	}
	return CHANNEL_ENDED;
}

static void local_send_eof(struct channel *base)
{
	close_fd(&((struct local_channel *)base)->fds[INPUT]);
}

static enum forward_outcome local_forward(struct connection *connection, const char *host, int port,
                                          int64_t deadline, int *socket, struct error *error)
{
	(void)connection;
	*socket = socket_connect(&(struct endpoint){ host, port }, deadline, error);
	if (*socket >= 0)
		return FORWARD_OPEN;
	if (error->kind == ERROR_CANCELLED)
		return FORWARD_FAILED;
	error->kind = ERROR_GENERAL;
	return FORWARD_NO_CONNECT;
}

static struct watch local_watch(struct connection *connection)
{
	(void)connection;
	return (struct watch){ .deadline = NO_DEADLINE };
}

static bool local_poll(struct connection *connection)
{
	(void)connection;
	return true;
}

static void local_close(struct connection *connection)
{
	free(connection);
}

static const struct backend local_backend = {
	.start = local_start,
	.exchange = local_exchange,
	.send_eof = local_send_eof,
	.close_channel = local_close_channel,
	.forward = local_forward,
	.watch = local_watch,
	.poll = local_poll,
	.close = local_close,
};

struct connection *local_connection_open(const struct login *login)
{
	struct connection *connection = xcalloc(1, sizeof(*connection));

	connection->backend = &local_backend;
	connection->timeout = login->timeout > 0 ? login->timeout : DEFAULT_TIMEOUT;
	return connection;
}
