/* Ansible's vault format (1.1 and 1.2, AES256), and the passwords known to this run. */
#ifndef PROV_BASE_VAULT_H
#define PROV_BASE_VAULT_H

#include "base/buf.h"
#include "base/error.h"

bool vault_is_encrypted(struct str text);

/* `label` is the vault id. Add passwords before other threads start. */
void vault_add_password(const char *label, struct str password);
/* Tries each known password, and appends the plain text. */
bool vault_decrypt(struct str text, struct buf *out, struct error *error);
bool vault_decrypt_with(struct str text, struct str password, struct buf *out, struct error *error);
/* A `label` other than NULL or "default" gives format 1.2. An empty `salt` means a random one. */
void vault_encrypt(struct str plain, struct str password, const char *label, struct str salt,
                   struct buf *out);

#endif
