/* A growing run of bytes. Zero-initialise it; once written to, it always ends in a NUL. */
#ifndef PROV_BASE_BUF_H
#define PROV_BASE_BUF_H

#include "base/str.h"

struct buf {
	char *ptr;
	size_t len, cap;
};

void buf_add(struct buf *buf, struct str s);
void buf_add_c(struct buf *buf, const char *text);
void buf_add_char(struct buf *buf, char c);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
/* Appends `s` with every `from` replaced by `to`. */
void buf_add_replaced(struct buf *buf, struct str s, struct str from, struct str to);

/* Returns room for `size` more bytes; buf_commit() counts those that were filled. */
NEVER_NULL char *buf_reserve(struct buf *buf, size_t size);
void buf_commit(struct buf *buf, size_t size);
void buf_truncate(struct buf *buf, size_t len);
void buf_drop_front(struct buf *buf, size_t len);

/* Both stay valid until the next write. */
struct str buf_str(const struct buf *buf);
NEVER_NULL const char *buf_c(const struct buf *buf);

void buf_free(struct buf *buf);
/* buf_free() for a secret. */
void buf_wipe(struct buf *buf);

#endif
