/* Finds the word that a misspelt one was likely meant to be. */
#ifndef PROV_BASE_SUGGEST_H
#define PROV_BASE_SUGGEST_H

#include "base/error.h"

/* Start with { .word = ... }, then offer each candidate. */
struct suggestion {
	struct str word;
	char best[128]; /* empty while nothing is close */
	size_t distance;
};

void suggest_offer(struct suggestion *suggestion, struct str candidate);
/* Offers each of the comma-separated `words`, which may be NULL. */
void suggest_offer_words(struct suggestion *suggestion, const char *words);
/* Gives the error the hint "did you mean ...?" if a candidate was close. Returns false. */
bool suggest_hint(const struct suggestion *suggestion, struct error *error);

#endif
