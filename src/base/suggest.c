#include "base/suggest.h"

#include <ctype.h>
#include <string.h>

#define MAX_WORD (sizeof(((struct suggestion *)NULL)->best) - 1)

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Insertions, deletions, replacements and swaps of neighbours, whatever the case. */
static size_t edit_distance(struct str a, struct str b)
{
	size_t rows[3][MAX_WORD + 1] = { { 0 } };

	for (size_t j = 0; j <= b.len; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a.len; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *before = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b.len; j++) {
			size_t replaced = above[j - 1] + !same_letter(a.ptr[i - 1], b.ptr[j - 1]);

			row[j] = least(replaced, least(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && same_letter(a.ptr[i - 1], b.ptr[j - 2]) &&
			    same_letter(a.ptr[i - 2], b.ptr[j - 1]))
				row[j] = least(row[j], before[j - 2] + 1);
		}
	}
	return rows[a.len % 3][b.len];
}

void suggest_offer(struct suggestion *suggestion, struct str candidate)
{
	struct str word = suggestion->word;
	size_t allowed = word.len < 3 ? 0 : word.len < 6 ? 1 : word.len < 12 ? 2 : 3;

	if (word.len > MAX_WORD || candidate.len > MAX_WORD || candidate.len == 0 ||
	    candidate.len > word.len + allowed || word.len > candidate.len + allowed ||
	    str_eq(word, candidate))
		return;

	size_t distance = edit_distance(word, candidate);

	if (distance > allowed || (suggestion->best[0] && distance >= suggestion->distance))
		return;
	memcpy(suggestion->best, candidate.ptr, candidate.len);
	suggestion->best[candidate.len] = '\0';
	suggestion->distance = distance;
}

void suggest_offer_words(struct suggestion *suggestion, const char *words)
{
	struct str rest = str_c(words), word;

	while (str_next_field(&rest, ',', &word))
		suggest_offer(suggestion, word);
}

bool suggest_hint(const struct suggestion *suggestion, struct error *error)
{
	if (suggestion->best[0])
		error_hint(error, "did you mean '%s'?", suggestion->best);
	return false;
}
