/* Views and rekeys the !vault values of a file that is not itself encrypted. The rest is copied. */
#ifndef PROV_CLI_VAULT_INLINE_H
#define PROV_CLI_VAULT_INLINE_H

#include "base/arena.h"
#include "base/vault.h"

/* Whether a vault's header stands anywhere in the text. */
bool vault_inline_may_be_in(struct str text);
/* Appends the text with each value decrypted and quoted. */
bool vault_inline_view(struct arena *arena, const char *file, struct str text, struct buf *out,
                       struct error *error);
/* Appends the text with each value encrypted anew, in the layout that it has. */
bool vault_inline_rekey(struct arena *arena, const char *file, struct str text,
                        const struct vault_secret *secret, struct str salt, struct buf *out,
                        struct error *error);

#endif
