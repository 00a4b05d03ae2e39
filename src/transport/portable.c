#include "transport/portable.h"

#include "base/words.h"

#include <string.h>

/* Even inside single quotes, ! means something to csh and a backslash to fish. */
#define NEVER_IN_QUOTES "'!\\"

const char *portable_word(struct arena *arena, const char *text)
{
	struct buf *word = arena_buf(arena);

	do {
		size_t length = strcspn(text, NEVER_IN_QUOTES);

		if (length > 0 || !*text)
			words_quote(word, (struct str){ text, length });
		text += length;
		if (*text)
			buf_printf(word, "\\%c", *text++);
	} while (*text);
	return buf_c(word);
}
