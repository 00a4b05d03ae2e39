/* Makes lines of output that arrives in pieces, so that a secret is never shown cut in two. */
#ifndef PROV_REPORT_PIECES_H
#define PROV_REPORT_PIECES_H

#include "base/buf.h"

/* A longer line is given in parts. */
#define PIECES_MAX_LINE ((size_t)1 << 20)

/* Zero-initialise it. */
struct pieces {
	struct buf pending;
	size_t taken, searched;
	bool after_return;
};

void pieces_add(struct pieces *pieces, struct str data);
/* Takes a line that LF, CR or CRLF has ended. It is valid until the next call. */
bool pieces_next_line(struct pieces *pieces, struct str *line);
/* Once those are taken: what has no end yet. */
struct str pieces_rest(const struct pieces *pieces);
void pieces_free(struct pieces *pieces);

#endif
