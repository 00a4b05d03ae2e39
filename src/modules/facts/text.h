/* Picks fields and words out of what a host's files and tools say. */
#ifndef PROV_MODULES_FACTS_TEXT_H
#define PROV_MODULES_FACTS_TEXT_H

#include "base/value.h"

/* From the first line "KEY <separator> VALUE": the value, unquoted. `ptr` is NULL if none. */
struct str text_field(struct str text, const char *key, char separator);
/* Word `index` of the text, from 0; or empty. */
struct str text_word(struct str text, size_t index);
/* The word that follows `word`; or empty. */
struct str text_word_after(struct str text, const char *word);
/* The first word as a decimal number, or 0. It is small enough to be multiplied by 4096. */
int64_t text_number(struct str text);
/* A new list of the words. */
NEVER_NULL struct value *text_words(struct str text);
/* `text`, or `otherwise` if it is empty. */
struct str text_or(struct str text, const char *otherwise);

#endif
