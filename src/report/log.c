#include "report/log.h"

#include "base/arena.h"
#include "base/file.h"
#include "base/printable.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static struct {
	struct arena arena;
	const char *path, *process;
	int fd;
	int failure; /* the errno that ended writing */
	struct {
		struct buf line; /* so far */
		const char *level;
	} channels[2];
} file = { .fd = -1 };

bool log_file_open(const char *path, const char *user, struct error *error)
{
	/* A pipe without a reader must not hold up the run. */
	file.fd =
		open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600);
	if (file.fd < 0)
		return error_set(error, "cannot write the log %s: %s", path, strerror(errno));
	file.path = arena_dup(&file.arena, str_c(path));
	file.process = arena_printf(&file.arena, "p=%d u=%s n=ansible", (int)getpid(), user);
	return true;
}

static void add_time(struct buf *out)
{
	struct timespec now;
	struct tm local;
	char seconds[32];

	clock_gettime(CLOCK_REALTIME, &now);
	strftime(seconds, sizeof seconds, "%F %T", localtime_r(&now.tv_sec, &local));
	buf_printf(out, "%s,%03ld", seconds, now.tv_nsec / 1000000);
}

/* An indented line belongs to the one above it. */
static const char *level_of(struct str line, const char *previous)
{
	if (previous && str_has_prefix(line, " "))
		return previous;
	if (str_has_prefix(line, "[ERROR]") || str_has_prefix(line, "fatal: ") ||
	    str_has_prefix(line, "failed: "))
		return "ERROR";
	if (str_has_prefix(line, "[WARNING]") || str_has_prefix(line, "[DEPRECATION WARNING]"))
		return "WARNING";
	return "INFO";
}

static void end_line(enum channel channel, struct buf *out)
{
	struct buf *line = &file.channels[channel].line, plain = { 0 };
	const char **level = &file.channels[channel].level;
	struct str text = buf_str(line);

	str_take_prefix(&text, CONSOLE_ERASE);
	printable_drop_colors(&plain, text);
	if (plain.len) {
		*level = level_of(buf_str(&plain), *level);
		add_time(out);
		buf_printf(out, " %s %s| ", file.process, *level);
		printable_add(out, buf_str(&plain), false);
		buf_add_char(out, '\n');
	}
	buf_free(&plain);
	buf_free(line);
}

/* One write for whole lines, so that runs which share the file do not cut into each other's. */
static void send_lines(struct buf *out)
{
	if (out->len && !file.failure && !file_write_fd(file.fd, buf_str(out)))
		file.failure = errno;
	buf_free(out);
}

void log_file_add(enum channel channel, struct str data)
{
	struct buf *line = &file.channels[channel].line, out = { 0 };

	while (file.fd >= 0 && data.len) {
		struct str part, erased;
		bool is_whole = str_split(data, '\n', &part, &data);

		/* Only the live line has a carriage return: any other is spelled out. */
		if (str_split_last(part, '\r', &erased, &part))
			buf_truncate(line, 0);
		buf_add(line, part);
		if (is_whole)
			end_line(channel, &out);
	}
	send_lines(&out);
}

bool log_file_close(struct error *error)
{
	struct buf out = { 0 };

	if (file.fd < 0)
		return true;
	end_line(CHANNEL_OUT, &out);
	end_line(CHANNEL_ERR, &out);
	send_lines(&out);
	close(file.fd);
	file.fd = -1;
	if (file.failure)
		error_set(error, "the log %s is incomplete: %s", file.path, strerror(file.failure));
	arena_free(&file.arena);
	return !file.failure;
}
