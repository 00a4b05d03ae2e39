/* Finds the JSON events in a log, one line at a time, whatever else is in it. */
#ifndef PROV_FLEET_LOG_H
#define PROV_FLEET_LOG_H

#include "base/value.h"

struct log {
	int fd;
	struct loc loc; /* of the latest line */
	struct buf text;
	size_t taken, searched;
	bool is_at_end;
};

enum log_entry {
	LOG_EVENT,
	LOG_BAD_LINE, /* reading can go on */
	LOG_FAILED,
	LOG_END,
};

/* "-" is standard input. Close it only if this succeeds. */
bool log_open(struct log *log, const char *path, struct error *error);
/* With LOG_EVENT, *event is a new map whose `event` is a string. */
enum log_entry log_next(struct log *log, struct value **event, struct error *error);
void log_close(struct log *log);

#endif
