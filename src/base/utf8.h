/* Characters in byte strings. A byte that is not UTF-8 counts as one character and is kept. */
#ifndef PROV_BASE_UTF8_H
#define PROV_BASE_UTF8_H

#include "base/buf.h"

/* A stray byte B decodes to UTF8_STRAY + B and encodes back to B, as Python's surrogateescape. */
#define UTF8_STRAY 0xDC00U

/* Takes one character off `rest`, which must not be empty. */
uint32_t utf8_next(struct str *rest);
void utf8_add(struct buf *buf, uint32_t character);
size_t utf8_length(struct str s);
/* The length of the longest valid prefix. */
size_t utf8_valid_length(struct str s);
bool utf8_is_stray(uint32_t character);
/* str_next_line() with every line end that Python's splitlines() knows. */
bool utf8_next_line(struct str *rest, struct str *line);

#endif
