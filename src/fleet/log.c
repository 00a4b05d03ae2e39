#include "fleet/log.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { PIECE = 1 << 16 };

static bool cannot_read(const struct log *log, struct error *error)
{
	return error_set(error, "cannot read %s: %s", log->loc.file, strerror(errno));
}

bool log_open(struct log *log, const char *path, struct error *error)
{
	bool is_stdin = strcmp(path, "-") == 0;

	*log = (struct log){ .loc = { loc_file(is_stdin ? "<stdin>" : path) } };
	log->fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	return log->fd >= 0 || cannot_read(log, error);
}

void log_close(struct log *log)
{
	if (log->fd != STDIN_FILENO)
		close(log->fd);
	buf_free(&log->text);
}

static bool read_more(struct log *log, struct error *error)
{
	struct pollfd waits[] = { { log->fd, POLLIN }, { cancel_fd(), POLLIN } };

	if (log->taken)
		buf_drop_front(&log->text, log->taken);
	log->searched -= log->taken;
	log->taken = 0;
	if (log->text.len > FILE_MAX_SIZE)
		return error_at(error, ((struct loc){ log->loc.file, log->loc.line + 1 }),
		                "this line is longer than %zu MiB", FILE_MAX_SIZE >> 20);
	poll(waits, COUNT_OF(waits), -1);
	if (cancel_requested())
		return error_cancelled(error);

	ssize_t size = read(log->fd, buf_reserve(&log->text, PIECE), PIECE);

	if (size < 0)
		return errno == EINTR || errno == EAGAIN || cannot_read(log, error);
	buf_commit(&log->text, (size_t)size);
	log->is_at_end = size == 0;
	return true;
}

/* False if more must be read first, or nothing is left. */
static bool take_line(struct log *log, struct str *line)
{
	struct str text = buf_str(&log->text), before, after;
	bool is_whole = str_split(str_from(text, log->searched), '\n', &before, &after);

	log->searched += before.len + is_whole;
	if (!is_whole && (!log->is_at_end || log->taken == text.len))
		return false;
	*line = str_slice(text, log->taken, log->searched);
	log->taken = log->searched;
	log->loc.line++;
	return true;
}

/* Drops what `kubectl logs` adds for --prefix and --timestamps. */
static struct str without_prefixes(struct str line)
{
	struct str word, rest;

	line = str_skip_bom(line);
	if (str_split(line, ' ', &word, &rest) && str_has_prefix(word, "[") &&
	    str_has_suffix(word, "]"))
		line = rest;
	if (str_split(line, ' ', &word, &rest) && word.len &&
	    str_trim_left(word, "0123456789-:.+TZ").len == 0)
		line = rest;
	return line;
}

static enum log_entry parse(const struct log *log, struct str line, struct value **event,
                            struct error *error)
{
	*event = json_parse(str_trim(line), NULL, false, error);
	if (value_is(map_get(*event, "event"), V_STRING))
		return LOG_EVENT;
	if (*event) {
		error_format(error, ERROR_GENERAL, log->loc, "this JSON is no event of prov");
	} else {
		struct str place, cause;

		str_split(str_c(error->message), ':', &place, &cause);
		error_format(error, ERROR_GENERAL, log->loc,
		             "this event is cut short or is not JSON:%.*s", STR_FMT(cause));
	}
	value_release(*event);
	return LOG_BAD_LINE;
}

enum log_entry log_next(struct log *log, struct value **event, struct error *error)
{
	for (struct str line;;) {
		while (take_line(log, &line)) {
			if (log->loc.line == 1 && str_has_prefix(line, "\xff\xfe")) {
				error_format(error, ERROR_GENERAL, log->loc,
				             "this log is in UTF-16; save it as UTF-8");
				return LOG_FAILED;
			}
			/* No line of prov's standard error starts so. */
			if (str_has_prefix(without_prefixes(line), "{"))
				return parse(log, without_prefixes(line), event, error);
		}
		if (log->is_at_end)
			return LOG_END;
		if (!read_more(log, error))
			return LOG_FAILED;
	}
}
