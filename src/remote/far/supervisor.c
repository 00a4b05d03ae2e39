#include "remote/far/supervisor.h"

#include "base/clock.h"
#include "base/file.h"
#include "remote/backlog.h"
#include "remote/message.h"
#include "transport/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long a player whose caller is gone may take to end its tasks. */
#define GRACE_SECONDS 15
#define REAP_INTERVAL_MS 250

struct vigil {
	struct player *player;
	struct buf from_caller, to_caller, from_player, to_player;
	bool is_stopping, caller_is_gone;
	int64_t deadline; /* for a word from the caller, and then for the player's end */
};

static bool open_terminal(unsigned short columns, int ends[2])
{
	struct termios raw;

	if (!columns || openpty(&ends[0], &ends[1], NULL, NULL,
	                        &(struct winsize){ .ws_row = 24, .ws_col = columns }) != 0)
		return false;
	/* The caller's terminal will turn newlines into what it needs. */
	if (tcgetattr(ends[1], &raw) == 0) {
		cfmakeraw(&raw);
		tcsetattr(ends[1], TCSANOW, &raw);
	}
	return true;
}

static void become_player(int out, int err)
{
	int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	prctl(PR_SET_PDEATHSIG, SIGTERM);
	signal(SIGHUP, SIG_DFL);
	dup2(nothing, STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	dup2(err, STDERR_FILENO);
	close_fd(&nothing);
}

bool player_start(struct player *player, struct error *error)
{
	int out[2], err[2] = { -1, -1 }, line[2];

	if (!socket_pair(line, error))
		return false;
	if ((!open_terminal(player->columns, out) && pipe(out) != 0) ||
	    (!player->has_one_output && pipe(err) != 0) || (player->pid = fork()) < 0)
		return error_set(error, "cannot start the run: %s", strerror(errno));
	if (player->pid == 0) {
		become_player(out[1], player->has_one_output ? out[1] : err[1]);
		close_fd(&out[0]);
		close_fd(&err[0]);
		socket_set_blocking(line[1], true);
	}
	close_fd(&out[1]);
	close_fd(&err[1]);
	close_fd(&line[player->pid != 0]);
	player->socket = line[player->pid == 0];
	player->outputs[0] = out[0];
	player->outputs[1] = err[0];
	return true;
}

static void stop_player(struct vigil *vigil)
{
	if (!vigil->is_stopping)
		kill(vigil->player->pid, SIGTERM);
	vigil->is_stopping = true;
}

static void lose_caller(struct vigil *vigil)
{
	if (vigil->caller_is_gone)
		return;
	stop_player(vigil);
	shutdown(vigil->player->socket, SHUT_WR);
	vigil->caller_is_gone = true;
	vigil->deadline = clock_after(GRACE_SECONDS);
}

static void expect_caller(struct vigil *vigil)
{
	int64_t seconds = vigil->player->silence_seconds;

	vigil->deadline = seconds ? clock_after(seconds) : NO_DEADLINE;
}

static void hear_caller(struct vigil *vigil)
{
	struct message message;

	if (!backlog_fill(&vigil->from_caller, STDIN_FILENO)) {
		lose_caller(vigil);
		return;
	}
	expect_caller(vigil);

	struct str rest = buf_str(&vigil->from_caller);

	while (message_take(&rest, &message)) {
		if (message.kind == MESSAGE_STOP)
			stop_player(vigil);
		else if (message.kind == MESSAGE_ANSWER)
			message_add(&vigil->to_player, &message);
	}
	buf_drop_front(&vigil->from_caller, vigil->from_caller.len - rest.len);
}

/* Takes all that there is, up to a bound: a child of the player may write for ever. */
static void hear_output(struct vigil *vigil)
{
	struct buf text = { 0 };

	for (int stream = 0; stream < 2; stream++) {
		int *fd = &vigil->player->outputs[stream];

		buf_truncate(&text, 0);
		while (*fd >= 0 && text.len < BACKLOG_SIZE &&
		       poll(&(struct pollfd){ *fd, POLLIN, 0 }, 1, 0) > 0) {
			if (!backlog_fill(&text, *fd))
				close_fd(fd);
		}
		if (text.len)
			message_add(
				&vigil->to_caller,
				MESSAGE(MESSAGE_OUTPUT, MESSAGE_SWITCH(stream), buf_str(&text)));
	}
	buf_free(&text);
}

/* What was printed before a question goes out before it. */
static void hear_player(struct vigil *vigil)
{
	struct player *player = vigil->player;

	if (player->socket >= 0 && !backlog_fill(&vigil->from_player, player->socket))
		close_fd(&player->socket);
	hear_output(vigil);
	backlog_pass(&vigil->from_player, &vigil->to_caller);
}

static void turn(struct vigil *vigil)
{
	struct player *player = vigil->player;
	bool has_room = vigil->to_caller.len < BACKLOG_SIZE;
	struct pollfd waits[] = {
		{ vigil->caller_is_gone ? -1 : STDIN_FILENO, POLLIN, 0 },
		{ vigil->to_caller.len ? STDOUT_FILENO : -1, POLLOUT, 0 },
		{ vigil->to_player.len ? player->socket : -1, POLLOUT, 0 },
		{ has_room ? player->socket : -1, POLLIN, 0 },
		{ has_room ? player->outputs[0] : -1, POLLIN, 0 },
		{ has_room ? player->outputs[1] : -1, POLLIN, 0 },
	};

	poll(waits, COUNT_OF(waits),
	     clock_until(clock_earlier(vigil->deadline, clock_ms() + REAP_INTERVAL_MS)));
	if (waits[0].revents)
		hear_caller(vigil);
	if (has_room)
		hear_player(vigil);
	if (!backlog_drain(&vigil->to_player, player->socket))
		buf_wipe(&vigil->to_player);
	if (!vigil->caller_is_gone &&
	    (clock_until(vigil->deadline) == 0 || !backlog_drain(&vigil->to_caller, STDOUT_FILENO)))
		lose_caller(vigil);
	if (!vigil->caller_is_gone)
		return;
	buf_truncate(&vigil->to_caller, 0);
	if (clock_until(vigil->deadline) == 0)
		kill(player->pid, SIGKILL);
}

bool player_supervise(struct player *player, int *status)
{
	struct vigil vigil = { player };

	expect_caller(&vigil);
	socket_set_blocking(STDOUT_FILENO, false);
	/* Its socket closes as it ends, a moment before it can be waited for. */
	while (waitpid(player->pid, status, player->socket < 0 ? 0 : WNOHANG) == 0)
		turn(&vigil);
	hear_player(&vigil);

	bool is_heard =
		!vigil.caller_is_gone && file_write_fd(STDOUT_FILENO, buf_str(&vigil.to_caller));

	buf_wipe(&vigil.from_caller);
	buf_wipe(&vigil.to_player);
	buf_free(&vigil.to_caller);
	buf_free(&vigil.from_player);
	return is_heard;
}
