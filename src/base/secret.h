/* Text that must never be printed. Any layer may name a secret; the report masks it. */
#ifndef PROV_BASE_SECRET_H
#define PROV_BASE_SECRET_H

#include "base/value.h"

/* Shorter text would garble the output: "true", "80". */
#define SECRET_MIN_LENGTH 6
#define SECRET_MASK "********"

/* Also covers the way it reads in JSON, and each line of it alone. */
void secret_add(struct str text);
/* What an encrypted file held, unless it is binary or too large to be a key or a configuration. */
void secret_add_file(struct str content);
/* Every string in a value. */
void secret_add_value(const struct value *value);
/* Whether a variable of this name holds a login's or become's password, or a key's passphrase. */
bool secret_is_password_variable(struct str name);

/* Appends `text` with each secret replaced by SECRET_MASK. */
void secret_mask(struct buf *out, struct str text);

#endif
