/* Finds the name that is one slip of the keyboard away. Another number or a plural is no slip. */
#ifndef PROV_LOAD_MISTAKES_NEAR_MISS_H
#define PROV_LOAD_MISTAKES_NEAR_MISS_H

#include "base/suggest.h"

/* Each fills in the suggestion if it finds one. The first takes no longer for more names. */
bool near_miss_find(struct suggestion *suggestion,
                    bool (*exists)(const void *state, struct str name), const void *state);
bool near_miss_among(struct suggestion *suggestion, const char *comma_separated);

#endif
