/* Bytes that wait in a poll loop, on their way from one descriptor to another. */
#ifndef PROV_REMOTE_BACKLOG_H
#define PROV_REMOTE_BACKLOG_H

#include "base/buf.h"

/* Whoever holds this much for a slow reader takes no more. */
#define BACKLOG_SIZE ((size_t)1 << 20)

/* One read or write that does not wait. False at the end, or on an error. */
bool backlog_fill(struct buf *backlog, int fd);
bool backlog_drain(struct buf *backlog, int fd);
/* Moves the whole messages. */
void backlog_pass(struct buf *from, struct buf *to);

#endif
