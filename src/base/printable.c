#include "base/printable.h"

#include "base/utf8.h"

/* What a terminal obeys, and what reorders the text around it. */
static bool is_control(uint32_t c)
{
	return c < 0x20 || (c >= 0x7F && c < 0xA0) || (c >= 0x2028 && c <= 0x202E) ||
	       (c >= 0x2066 && c <= 0x2069) || c == 0x061C || c == 0x200E || c == 0x200F;
}

static void add_character(struct buf *out, uint32_t c)
{
	if (utf8_is_stray(c))
		buf_printf(out, "\\x%02x", c - UTF8_STRAY);
	else if (c == '\n' || c == '\r')
		buf_add_c(out, c == '\n' ? "\\n" : "\\r");
	else if (is_control(c))
		buf_printf(out, "\\u%04x", c);
	else
		utf8_add(out, c);
}

void printable_add(struct buf *out, struct str text, bool keeps_newlines)
{
	while (text.len) {
		size_t plain = 0;
		for (; plain < text.len; plain++) {
			char c = text.ptr[plain];
			if ((c < ' ' || c > '~') && c != '\t' && !(c == '\n' && keeps_newlines))
				break;
		}
		buf_add(out, str_slice(text, 0, plain));
		text = str_from(text, plain);
		if (text.len)
			add_character(out, utf8_next(&text));
	}
}

/* Takes what follows ESC in a sequence that sets a colour or clears the rest of the line. */
static bool take_color(struct str *rest)
{
	struct str after = *rest;
	if (!str_take_prefix(&after, "["))
		return false;
	after = str_trim_left(after, "0123456789;:");
	if (!str_take_prefix(&after, "m") && !str_take_prefix(&after, "K"))
		return false;
	*rest = after;
	return true;
}

void printable_drop_colors(struct buf *out, struct str text)
{
	struct str before;
	for (struct str after; str_split(text, '\033', &before, &after); text = after) {
		buf_add(out, before);
		if (!take_color(&after))
			buf_add_char(out, '\033');
	}
	buf_add(out, text);
}
