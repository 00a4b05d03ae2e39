/* What ssh-keygen -l would say of a public key. For one that cannot be read: "" or 0. */
#ifndef PROV_MODULES_ACCOUNTS_PUBLIC_KEY_H
#define PROV_MODULES_ACCOUNTS_PUBLIC_KEY_H

#include "modules/accounts/key_list.h"

enum { ED25519_BITS = 256 };

/* As ssh-keygen -t takes it. */
NEVER_NULL const char *public_key_type(const struct key_line *key);
int64_t public_key_bits(struct arena *arena, const struct key_line *key);
NEVER_NULL const char *public_key_fingerprint(struct arena *arena, const struct key_line *key);

#endif
