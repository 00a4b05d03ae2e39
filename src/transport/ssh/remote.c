/* The backend for a host that is reached over SSH: each channel is a session channel. */
#include "base/clock.h"
#include "base/warning.h"
#include "transport/backend.h"
#include "transport/openssh/openssh.h"
#include "transport/socket.h"
#include "transport/ssh/login.h"
#include "transport/ssh/stream.h"
#include "transport/ssh/tunnel.h"

#include <stdlib.h>
#include <unistd.h>

/* How long after a channel is closed the next one waits for its program, besides the trips. */
#define LEAVING_MS 250
/* How many channels in a row the server may close as soon as it has opened them. */
#define OPEN_TRIES 4

struct remote {
	struct connection base;
	struct session *session;
	struct vec environment; /* NAME=VALUE, less what the server has refused */
	struct vec
		leaving; /* channels that only this side has closed: see await_closing_channels() */
	int64_t leaving_deadline, round_trip_ms;
};

struct remote_channel {
	struct channel base;
	struct stream stream;
	bool starting; /* its command has not been acknowledged */
};

static struct session *session_of(struct connection *connection)
{
	return ((struct remote *)connection)->session;
}

/* Waits while a libssh call says SSH_AGAIN. */
struct call_wait {
	struct session *session;
	int64_t deadline;
	int status;  /* the call's latest */
	bool failed; /* the error is set */
	struct error *error;
};

static bool call_again(struct call_wait *wait, int status)
{
	struct session *session = wait->session;

	wait->status = status;
	if (!session_is_alive(session))
		wait->failed = !session_lost(session, wait->error);
	else if (status == SSH_AGAIN && clock_until(wait->deadline) == 0)
		wait->failed =
			!error_of(wait->error, ERROR_UNREACHABLE, NO_LOC,
		                  "timed out waiting for %s to start a shell", session->address);
	else if (status == SSH_AGAIN)
		wait->failed = !session_wait(session, wait->deadline, wait->error);
	return status == SSH_AGAIN && !wait->failed;
}

static bool open_channel(struct stream *stream, struct call_wait *wait, bool *no_room)
{
	struct buf reason = { 0 };

	for (int tries = 1;; tries++) {
		while (call_again(wait, ssh_channel_open_session(stream->channel)))
			continue;
		if (wait->failed || !stream->at_eof)
			break;
		if (tries == OPEN_TRIES)
			return error_of(wait->error, ERROR_UNREACHABLE, NO_LOC,
			                "%s closes each channel as soon as it is open",
			                stream->session->address);
		stream_destroy(stream);
		stream_init(stream, wait->session);
	}
	if (wait->failed || wait->status == SSH_OK)
		return !wait->failed;
	stream_refusal(stream, &reason);
	*no_room = true;
	error_format(wait->error, ERROR_GENERAL, NO_LOC, "%s refused to open a channel: %s",
	             stream->session->address, buf_c(&reason));
	buf_free(&reason);
	return error_hint(wait->error, "the server's MaxSessions may be too low");
}

/* libssh waits for an answer to each, so a variable that was refused is not offered again. */
static bool send_environment(struct vec *environment, ssh_channel channel, struct call_wait *wait)
{
	for (size_t i = 0; i < environment->len && !wait->failed;) {
		struct str name, value;

		str_split(str_c(environment->items[i]), '=', &name, &value);
		char *name_c = str_dup(name);

		while (call_again(wait, ssh_channel_request_env(channel, name_c, value.ptr)))
			continue;
		free(name_c);
		if (wait->status == SSH_OK)
			i++;
		else
			vec_remove_at(environment, i);
	}
	return !wait->failed;
}

static bool request_terminal(ssh_channel channel, struct call_wait *wait)
{
	while (call_again(wait, ssh_channel_request_pty_size(channel, "dumb", 80, 24)))
		continue;
	if (wait->failed || wait->status == SSH_OK)
		return !wait->failed;
	return error_set(wait->error, "become needs a terminal here, and %s refuses to give one",
	                 wait->session->address);
}

/* Sends the command if it is not NULL, and looks for the answer without waiting. */
static bool run_command(struct remote_channel *channel, const char *command, struct error *error)
{
	struct session *session = channel->stream.session;
	int status = ssh_channel_request_exec(channel->stream.channel, command ? command : "");

	channel->starting = status == SSH_AGAIN;
	if (status == SSH_OK)
		session->hurry = false;
	if (status != SSH_ERROR)
		return true;
	if (!session_is_alive(session))
		return session_lost(session, error);
	return error_of(error, ERROR_UNREACHABLE, NO_LOC,
	                "logged in, but %s refuses to run commands", session->address);
}

static void free_channel(void *channel)
{
	stream_destroy(&((struct remote_channel *)channel)->stream);
	free(channel);
}

static void remote_close_channel(struct channel *base)
{
	struct remote *remote = (struct remote *)base->connection;
	struct stream *stream = &((struct remote_channel *)base)->stream;

	if (!session_is_alive(remote->session) || !ssh_channel_is_open(stream->channel) ||
	    !str_contains(str_c(ssh_get_serverbanner(remote->session->ssh)), "dropbear")) {
		free_channel(base);
		return;
	}
	ssh_channel_close(stream->channel);
	vec_push(&remote->leaving, base);
	remote->leaving_deadline = clock_ms() + 2 * remote->round_trip_ms + LEAVING_MS;
}

/*
 * When any program of a connection ends, Dropbear 2022.82 to 2024.85 also closes each channel that
 * has no program yet. It answers the closing of a channel once that one's program has ended.
 */
static void await_closing_channels(struct remote *remote)
{
	VEC_EACH (const struct remote_channel, channel, &remote->leaving)
		while (!channel->stream.closed && clock_until(remote->leaving_deadline) > 0 &&
		       !cancel_requested() &&
		       session_serve(remote->session, cancel_fd(), remote->leaving_deadline))
			continue;
	vec_free_all(&remote->leaving, free_channel);
}

static struct channel *remote_start(struct connection *connection, const char *command,
                                    bool terminal, bool *no_room, struct error *error)
{
	struct remote *remote = (struct remote *)connection;
	struct call_wait wait = {
		.session = remote->session,
		.deadline = clock_after((int64_t)connection->timeout + SLOW_LOGIN_ALLOWANCE),
		.error = error,
	};

	*no_room = false;
	await_closing_channels(remote);
	if (!session_is_alive(remote->session)) {
		session_lost(remote->session, error);
		return NULL;
	}
	struct remote_channel *channel = xcalloc(1, sizeof(*channel));
	struct stream *stream = &channel->stream;

	detail_ssh(remote->session->address, "opening a channel%s",
	           terminal ? " with a terminal" : "");
	channel->base.connection = connection;
	stream_init(stream, remote->session);
	int64_t asked = clock_ms();
	bool ok = open_channel(stream, &wait, no_room);

	remote->round_trip_ms = clock_ms() - asked;
	if (ok && remote->session->forwarded_agent)
		ssh_channel_request_auth_agent(stream->channel);
	if (ok && send_environment(&remote->environment, stream->channel, &wait) &&
	    (!terminal || request_terminal(stream->channel, &wait)) &&
	    run_command(channel, command, error))
		return &channel->base;
	remote_close_channel(&channel->base);
	return NULL;
}

static enum channel_state remote_exchange(struct channel *base, struct str *input, struct buf *out,
                                          struct buf *err, int64_t deadline, struct error *error)
{
	struct remote_channel *channel = (struct remote_channel *)base;
	struct stream *stream = &channel->stream;
	size_t unsent = input->len;

	for (bool waited = false;; waited = true) {
		if (cancel_requested() && !base->connection->outlasts_cancel) {
			error_cancelled(error);
			return CHANNEL_FAILED;
		}
		if (channel->starting && !stream->at_eof && !run_command(channel, NULL, error))
			return CHANNEL_FAILED;
		stream_send(stream, input);
		/* What arrived before a loss still counts: it may be a command's whole answer. */
		if (input->len != unsent || stream_has_data(stream, STREAM_OUT) ||
		    stream_has_data(stream, STREAM_ERR)) {
			stream_take(stream, STREAM_OUT, out);
			stream_take(stream, STREAM_ERR, err);
			return CHANNEL_OPEN;
		}
		if (stream->at_eof)
			return CHANNEL_ENDED;
		if (!session_is_alive(stream->session)) {
			session_lost(stream->session, error);
			return CHANNEL_FAILED;
		}
		if (waited && clock_until(deadline) == 0)
			return CHANNEL_OPEN;
		session_serve(stream->session, cancel_fd(), deadline);
	}
}

static void remote_send_eof(struct channel *base)
{
	stream_send_eof(&((struct remote_channel *)base)->stream);
}

struct forward {
	const char *host;
	int port;
	bool decided;
	enum forward_outcome outcome;
	struct error *error;
};

static void note_forward(void *argument, enum forward_outcome outcome, const char *reason)
{
	struct forward *forward = argument;

	forward->decided = true;
	forward->outcome = outcome;
	if (outcome == FORWARD_FORBIDDEN)
		error_format(forward->error, ERROR_GENERAL, NO_LOC,
		             "the host forbids forwarding to %s port %d", forward->host,
		             forward->port);
	else if (outcome == FORWARD_NO_CONNECT && !forward->port) /* OpenSSH does not say which */
		error_format(
			forward->error, ERROR_GENERAL, NO_LOC,
			"cannot connect to %s: %s: the socket is missing or closed to the login "
			"user, or sshd forbids forwarding",
			forward->host, reason);
	else if (outcome == FORWARD_NO_CONNECT)
		error_format(forward->error, ERROR_GENERAL, NO_LOC,
		             "cannot connect to %s port %d: %s", forward->host, forward->port,
		             reason);
}

static enum forward_outcome remote_forward(struct connection *connection, const char *host,
                                           int port, int64_t deadline, int *socket,
                                           struct error *error)
{
	struct session *session = session_of(connection);
	struct forward forward = { host, port, .outcome = FORWARD_FAILED, .error = error };
	bool alive = session_is_alive(session) || session_lost(session, error);
	int ends[2];

	*socket = -1;
	if (!alive || !socket_pair(ends, error))
		return FORWARD_FAILED;
	socket_give_name(ends[1]);

	struct tunnel *tunnel = tunnel_open(session, ends[1], host, port, note_forward, &forward);

	do
		alive = session_wait(session, deadline, error);
	while (alive && !forward.decided && clock_until(deadline) != 0);
	if (!forward.decided)
		tunnel_abandon(tunnel);
	if (!alive)
		forward.outcome = FORWARD_FAILED;
	else if (!forward.decided)
		note_forward(&forward, FORWARD_NO_CONNECT, "Connection timed out");
	else if (forward.outcome == FORWARD_FAILED)
		session_lost(session, error);
	if (forward.outcome == FORWARD_OPEN)
		*socket = ends[0];
	else
		close(ends[0]);
	return forward.outcome;
}

static struct watch remote_watch(struct connection *connection)
{
	return session_watch(session_of(connection));
}

static bool remote_poll(struct connection *connection)
{
	return session_serve(session_of(connection), -1, 0);
}

static void remote_close(struct connection *connection)
{
	struct remote *remote = (struct remote *)connection;

	if (remote->session->loss)
		detail_ssh(remote->session->address, "lost: %s", remote->session->loss);
	else
		detail_ssh(remote->session->address, "closing");
	vec_free_all(&remote->leaving, free_channel);
	session_free(remote->session);
	vec_free(&remote->environment);
	free(remote);
}

static const struct backend remote_backend = {
	.start = remote_start,
	.exchange = remote_exchange,
	.send_eof = remote_send_eof,
	.close_channel = remote_close_channel,
	.forward = remote_forward,
	.watch = remote_watch,
	.poll = remote_poll,
	.close = remote_close,
};

static struct connection *remote_new(struct session *session, const struct ssh_settings *settings)
{
	struct remote *remote = xcalloc(1, sizeof(*remote));

	remote->base = (struct connection){ &remote_backend, settings->timeout,
		                            .has_login_scripts = true };
	remote->session = session;
	VEC_EACH (const char, variable, settings->environment)
		vec_push(&remote->environment, arena_dup(&session->arena, str_c(variable)));
	return &remote->base;
}

/* `need` is why the settings ask for the ssh program, or NULL. */
static void *attempt(const struct route *route, void *need, enum login_failure *failure,
                     struct error *error)
{
	if (need)
		return openssh_connect(route, need, failure, error);

	struct session *session = login_attempt(route, failure, error);

	if (session)
		return remote_new(session, &route->settings);
	if (*failure != FAILURE_NEEDS_SSH)
		return NULL;

	struct error reason = *error;

	return openssh_connect(route, &reason, failure, error);
}

struct connection *remote_connection_open(const struct login *login, struct error *error)
{
	struct arena arena = { 0 };
	const struct route *route = route_plan(&arena, login_copy(&arena, login), error);
	struct connection *connection = NULL;
	const struct error *need;

	if (route)
		detail_ssh(route->settings.address, "settings for %s, from the run and %s",
		           login->host,
		           route->settings.config_file ? route->settings.config_file
		                                       : "ssh_config");
	if (route && openssh_is_needed(route, &need, error))
		connection = login_with_retries(attempt, route, (void *)need, error);
	if (connection)
		openssh_keep(connection, &arena);
	arena_free(&arena);
	return connection;
}
