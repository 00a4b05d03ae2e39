/* Standard output and standard error. Like the rest of this directory, it needs report.c's lock. */
#ifndef PROV_REPORT_CONSOLE_H
#define PROV_REPORT_CONSOLE_H

#include "base/buf.h"

/* After a carriage return, this wipes the live line. */
#define CONSOLE_ERASE "\033[K"

enum channel { CHANNEL_OUT, CHANNEL_ERR };

/* ANSI's numbers. */
enum color {
	COLOR_NONE = 0,
	COLOR_BOLD = 1,
	COLOR_FAINT = 2,
	COLOR_RED = 31,
	COLOR_GREEN = 32,
	COLOR_YELLOW = 33,
	COLOR_BLUE = 34,
	COLOR_PURPLE = 35,
	COLOR_CYAN = 36,
};

/* Text that is written to one channel in one piece. */
struct page {
	enum channel channel;
	enum color color;
	struct buf text;
};

void console_start(bool force_color, bool no_color);
/* While diverted, what is meant for standard output goes to standard error. */
void console_divert(bool divert);
/* One that understands escape sequences. */
bool console_is_terminal(enum channel channel);
size_t console_columns(void);
void console_write(enum channel channel, struct str data);
/* The same, never diverted. */
void console_relay(enum channel channel, struct str data);
bool console_write_failed(void);
/* Shows a line under the output until the next write. It must fit the width; empty removes it. */
void console_show_status(struct str line);
/* While held, what is meant for a terminal is kept back. */
void console_hold(bool hold);

/* The colour of what is added next, if the channel has colours. */
void page_color(struct page *page, enum color color);
/* Ends the line, and its colour. */
void page_end_line(struct page *page);
/* Writes the page in one piece, also to the log, and frees it. */
void page_send(struct page *page);

#endif
