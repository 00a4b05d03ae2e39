#include "remote/pump.h"

#include "base/clock.h"
#include "remote/backlog.h"
#include "remote/message.h"
#include "transport/remark.h"
#include "transport/socket.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

struct pump {
	struct connection *connection;
	struct channel *channel;
	int ends[2]; /* the caller's, and the thread's */
	pthread_t thread;
	struct buf unframed, to_far, from_far, complaint;
	int ping_seconds;
	int64_t next_ping;
	bool told_to_stop;
	enum channel_state state;
	struct error error;
};

static void add_own_messages(struct pump *pump)
{
	if (cancel_requested() && !pump->told_to_stop) {
		message_add(&pump->to_far, &(struct message){ MESSAGE_STOP });
		pump->told_to_stop = true;
	}
	if (pump->ping_seconds && clock_until(pump->next_ping) == 0) {
		message_add(&pump->to_far, &(struct message){ MESSAGE_PING });
		pump->next_ping = clock_after(pump->ping_seconds);
	}
}

/* Returns whether any byte moved. */
static bool exchange(struct pump *pump)
{
	struct str unsent = buf_str(&pump->to_far);
	size_t held = pump->from_far.len + pump->complaint.len;

	pump->state = channel_exchange(pump->channel, &unsent, &pump->from_far, &pump->complaint, 0,
	                               &pump->error);

	bool moved =
		unsent.len < pump->to_far.len || pump->from_far.len + pump->complaint.len > held;

	if (unsent.len < pump->to_far.len)
		buf_drop_front(&pump->to_far, pump->to_far.len - unsent.len);
	remark_trim(&pump->complaint);
	return moved;
}

/* Returns what poll() says of the socket. */
static int wait_for_work(struct pump *pump, bool is_busy)
{
	struct watch watch = connection_watch(pump->connection);
	struct pollfd *waits = xcalloc(watch.count + 2, sizeof(*waits));
	int events =
		(pump->to_far.len < BACKLOG_SIZE ? POLLIN : 0) | (pump->from_far.len ? POLLOUT : 0);

	waits[0] = (struct pollfd){ pump->ends[1], (short)events, 0 };
	waits[1] = (struct pollfd){ pump->told_to_stop ? -1 : cancel_fd(), POLLIN, 0 };
	memcpy(waits + 2, watch.fds, watch.count * sizeof(*waits));
	poll(waits, watch.count + 2,
	     is_busy ? 0 : clock_until(clock_earlier(watch.deadline, pump->next_ping)));
	events = waits[0].revents;
	free(waits);
	return events;
}

/* False once either side is done. */
static bool turn(struct pump *pump)
{
	add_own_messages(pump);

	/* A reader that lags holds the far side back, but each ping must still go out. */
	bool has_room = pump->from_far.len < BACKLOG_SIZE;
	bool is_busy = (has_room || pump->to_far.len) && exchange(pump);

	if (pump->state != CHANNEL_OPEN || !backlog_drain(&pump->from_far, pump->ends[1]))
		return false;
	if (!has_room && !connection_poll(pump->connection)) {
		exchange(pump);
		return pump->state == CHANNEL_OPEN;
	}
	is_busy = is_busy || (!has_room && pump->from_far.len < BACKLOG_SIZE);
	if ((wait_for_work(pump, is_busy) & (POLLIN | POLLHUP)) &&
	    !backlog_fill(&pump->unframed, pump->ends[1]))
		return false;
	backlog_pass(&pump->unframed, &pump->to_far);
	return true;
}

static void *work(void *argument)
{
	struct pump *pump = argument;

	while (turn(pump))
		continue;
	shutdown(pump->ends[1], SHUT_RD);
	socket_set_blocking(pump->ends[1], true);
	while (pump->from_far.len && backlog_drain(&pump->from_far, pump->ends[1]))
		continue;
	shutdown(pump->ends[1], SHUT_WR);
	return NULL;
}

struct pump *pump_start(struct connection *connection, struct channel *channel, struct str early,
                        int ping_seconds, int *socket, struct error *error)
{
	struct pump *pump = xmalloc(sizeof(*pump));

	*pump = (struct pump){ connection, channel, .ping_seconds = ping_seconds,
		               .next_ping =
		                       ping_seconds ? clock_after(ping_seconds) : NO_DEADLINE };
	if (!socket_pair(pump->ends, error)) {
		free(pump);
		return NULL;
	}
	buf_add(&pump->from_far, early);
	*socket = pump->ends[0];
	socket_set_blocking(*socket, true);
	connection_outlast_cancel(connection);
	if (pthread_create(&pump->thread, NULL, work, pump) != 0)
		out_of_memory();
	return pump;
}

void pump_finish(struct pump *pump, struct error *why_ended)
{
	struct buf said = { 0 };

	close_fd(&pump->ends[0]);
	pthread_join(pump->thread, NULL);
	close_fd(&pump->ends[1]);
	remark_add(&said, buf_str(&pump->complaint));
	if (pump->state == CHANNEL_FAILED)
		*why_ended = pump->error;
	else
		error_format(why_ended, ERROR_GENERAL, NO_LOC, "prov ended unexpectedly%s%s",
		             said.len ? ": " : "", buf_c(&said));
	buf_free(&said);
	buf_wipe(&pump->unframed);
	buf_wipe(&pump->to_far);
	buf_free(&pump->from_far);
	buf_free(&pump->complaint);
	free(pump);
}
