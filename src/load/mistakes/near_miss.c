#include "load/mistakes/near_miss.h"

#include <ctype.h>
#include <string.h>

#define LONGEST (sizeof(((struct suggestion *)NULL)->best) - 2)

struct search {
	struct suggestion *suggestion;
	bool (*exists)(const void *state, struct str name);
	const void *state;
};

static bool is_plural(struct str name, struct str singular)
{
	return str_has_suffix(name, "s") && str_eq(str_slice(name, 0, name.len - 1), singular);
}

/* Tries the word with `count` letters from `at` on replaced by `text`. */
static bool try_edit(const struct search *search, size_t at, size_t count, struct str text)
{
	struct str word = search->suggestion->word;
	char name[LONGEST + 1];

	if (at + count > word.len)
		return false;
	memcpy(name, word.ptr, at);
	memcpy(name + at, text.ptr, text.len);
	memcpy(name + at + text.len, word.ptr + at + count, word.len - at - count);

	struct str candidate = { name, word.len - count + text.len };

	if (!is_plural(word, candidate) && !is_plural(candidate, word) &&
	    search->exists(search->state, candidate))
		suggest_offer(search->suggestion, candidate);
	return search->suggestion->best[0];
}

/* Whether the part between underscores has three letters or fewer. */
static bool is_in_abbreviation(struct str word, size_t at)
{
	struct str left, right, ignored;

	str_split_last(str_slice(word, 0, at), '_', &ignored, &left);
	str_split(str_from(word, at), '_', &right, &ignored);
	return right.len && left.len + right.len <= 3;
}

static bool try_place(const struct search *search, size_t at)
{
	static const char letters[] = "abcdefghijklmnopqrstuvwxyz_";
	struct str rest = str_from(search->suggestion->word, at);
	bool is_letter = rest.len && !isdigit((unsigned char)rest.ptr[0]);
	bool may_be_replaced = is_letter && !is_in_abbreviation(search->suggestion->word, at);

	if (is_letter && try_edit(search, at, 1, STR("")))
		return true;
	if (rest.len > 1 &&
	    try_edit(search, at, 2, (struct str){ (char[]){ rest.ptr[1], rest.ptr[0] }, 2 }))
		return true;
	for (const char *letter = letters; *letter; letter++) {
		if (try_edit(search, at, 0, (struct str){ letter, 1 }) ||
		    (may_be_replaced && try_edit(search, at, 1, (struct str){ letter, 1 })))
			return true;
	}
	return false;
}

bool near_miss_find(struct suggestion *suggestion,
                    bool (*exists)(const void *state, struct str name), const void *state)
{
	struct search search = { suggestion, exists, state };
	size_t len = suggestion->word.len;

	for (size_t at = 0; len <= LONGEST && at <= len; at++) {
		if (try_place(&search, at))
			return true;
	}
	return false;
}
