/* Values as the journal keeps them: with their types, and without secrets. Stored data. */
#ifndef PROV_RECORD_VALUES_H
#define PROV_RECORD_VALUES_H

#include "base/value.h"

#define VALUES_NO_LIMIT (SIZE_MAX / 2)

/*
 * Appends a value. What is secret, or would make `out` longer than `limit`, is
 * withheld, and so is a list that holds any such. A mapping keeps its other members.
 */
void values_add(struct buf *out, const struct value *value, size_t limit);
/* Takes the next value off `rest`, with `withheld` for each such part. NULL if there is none. */
struct value *values_take(struct str *rest, const struct value *withheld);
/* A new value that values_add() withholds. */
NEVER_NULL struct value *values_withheld(void);
/* Whether a secret stands anywhere in it. */
bool values_hold_secret(const struct value *value);

/* A stored value starts with these two: its type, and then the scalar itself or a length. */
unsigned values_tag(const struct value *value);
uint64_t values_number(const struct value *value);

#endif
