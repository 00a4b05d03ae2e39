#include "report/pieces.h"

#include "report/safe.h"

void pieces_add(struct pieces *pieces, struct str data)
{
	if (pieces->taken)
		buf_drop_front(&pieces->pending, pieces->taken);
	pieces->searched -= pieces->taken;
	pieces->taken = 0;
	buf_add(&pieces->pending, data);
}

struct str pieces_rest(const struct pieces *pieces)
{
	return str_from(buf_str(&pieces->pending), pieces->taken);
}

/* The later half waits, since a secret may have begun in it. */
static struct str take_part(struct pieces *pieces)
{
	struct buf masked = { 0 };
	safe_mask(&masked, pieces_rest(pieces));
	buf_free(&pieces->pending);
	pieces->pending = masked;
	pieces->searched = masked.len;
	pieces->taken = masked.len / 2;
	for (int i = 0; i < 3 && (buf_c(&masked)[pieces->taken] & 0xC0) == 0x80; i++)
		pieces->taken++;
	return str_slice(buf_str(&masked), 0, pieces->taken);
}

bool pieces_next_line(struct pieces *pieces, struct str *line)
{
	struct str text = buf_str(&pieces->pending);
	while (pieces->searched < text.len) {
		char c = text.ptr[pieces->searched++];
		bool after_return = pieces->after_return;
		pieces->after_return = c == '\r';
		if (c != '\n' && c != '\r')
			continue;
		*line = str_slice(text, pieces->taken, pieces->searched - 1);
		pieces->taken = pieces->searched;
		if (line->len || (c == '\n' && !after_return))
			return true;
	}
	if (pieces_rest(pieces).len <= PIECES_MAX_LINE)
		return false;
	*line = take_part(pieces);
	return true;
}

void pieces_free(struct pieces *pieces)
{
	buf_free(&pieces->pending);
	*pieces = (struct pieces){ 0 };
}
