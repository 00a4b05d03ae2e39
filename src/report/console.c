#include "report/console.h"

#include "report/log.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r" CONSOLE_ERASE

static struct stream {
	int fd;
	bool is_terminal, has_color;
	int failure; /* the errno that ended writing */
	struct buf held;
} streams[] = { { .fd = STDOUT_FILENO }, { .fd = STDERR_FILENO } };

static struct buf status; /* what the last line of the screen shows */
static bool is_held, is_diverted;

static struct stream *stream_of(enum channel channel)
{
	return &streams[is_diverted ? CHANNEL_ERR : channel];
}

void console_divert(bool divert)
{
	console_show_status(STR(""));
	is_diverted = divert;
}

void console_start(bool force_color, bool no_color)
{
	bool is_dumb = str_is(str_c(getenv("TERM")), "dumb");
	bool wants_color = !no_color && !str_c(getenv("NO_COLOR")).len;
	for (size_t i = 0; i < COUNT_OF(streams); i++) {
		streams[i].is_terminal = !is_dumb && isatty(streams[i].fd);
		streams[i].has_color = force_color || (wants_color && streams[i].is_terminal);
	}
}

bool console_is_terminal(enum channel channel)
{
	return stream_of(channel)->is_terminal;
}

size_t console_columns(void)
{
	struct winsize size = { 0 };
	return ioctl(stream_of(CHANNEL_OUT)->fd, TIOCGWINSZ, &size) == 0 && size.ws_col
	               ? size.ws_col
	               : 80;
}

/* A failure ends the output but not the run: hosts are not left half done for a closed pipe. */
static void put(struct stream *stream, struct str data)
{
	while (data.len && !stream->failure) {
		ssize_t written = write(stream->fd, data.ptr, data.len);
		if (written >= 0)
			data = str_from(data, (size_t)written);
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = stream->fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			stream->failure = errno;
	}
}

bool console_write_failed(void)
{
	int failure = streams[CHANNEL_OUT].failure;
	return failure && failure != EPIPE;
}

void console_relay(enum channel channel, struct str data)
{
	struct stream *stream = &streams[channel];
	if (!data.len || stream->failure)
		return;
	if (is_held && stream->is_terminal) {
		buf_add(&stream->held, data);
		return;
	}
	console_show_status(STR(""));
	put(stream, data);
	if (channel == CHANNEL_OUT && console_write_failed()) {
		char *notice = xasprintf("[ERROR]: cannot write to standard output: %s\n",
		                         strerror(stream->failure));
		put(&streams[CHANNEL_ERR], str_c(notice));
		free(notice);
	}
}

void console_write(enum channel channel, struct str data)
{
	console_relay(is_diverted ? CHANNEL_ERR : channel, data);
}

void console_show_status(struct str line)
{
	if (is_held || str_eq(line, buf_str(&status)))
		return;
	buf_free(&status);
	if (line.len)
		buf_add(&status, line);
	struct page page = { CHANNEL_OUT };
	buf_add_c(&page.text, ERASE_LINE);
	page_color(&page, line.len ? COLOR_FAINT : COLOR_NONE);
	buf_add(&page.text, line);
	page_color(&page, COLOR_NONE);
	put(stream_of(CHANNEL_OUT), buf_str(&page.text));
	buf_free(&page.text);
}

void console_hold(bool hold)
{
	console_show_status(STR(""));
	is_held = hold;
	for (size_t i = 0; !hold && i < COUNT_OF(streams); i++) {
		put(&streams[i], buf_str(&streams[i].held));
		buf_free(&streams[i].held);
	}
}

void page_color(struct page *page, enum color color)
{
	if (color == page->color || !stream_of(page->channel)->has_color)
		return;
	page->color = color;
	if (color == COLOR_NONE)
		buf_add_c(&page->text, "\033[0m");
	else
		buf_printf(&page->text, "\033[0;%dm", color);
}

void page_end_line(struct page *page)
{
	page_color(page, COLOR_NONE);
	buf_add_char(&page->text, '\n');
}

void page_send(struct page *page)
{
	console_write(page->channel, buf_str(&page->text));
	log_file_add(page->channel, buf_str(&page->text));
	buf_free(&page->text);
}
