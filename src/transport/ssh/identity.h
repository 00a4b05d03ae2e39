/* Private keys. Each is parsed, and unlocked, once in a run. */
#ifndef PROV_TRANSPORT_SSH_IDENTITY_H
#define PROV_TRANSPORT_SSH_IDENTITY_H

#include "base/arena.h"
#include "base/error.h"

#include <libssh/libssh.h>

/* In ~/.ssh. */
#define DEFAULT_KEY_FILES "id_ed25519,id_ecdsa,id_rsa,id_ed25519_sk,id_ecdsa_sk"

struct identity {
	const char *name; /* for messages */
	const char *path; /* NULL for a key in memory */
	struct str text;
	ssh_key key;         /* shared, so never change or free it; NULL if unusable or locked */
	bool locked;         /* it needs a passphrase */
	struct str blob;     /* the public half, or empty if that is not known */
	const char *problem; /* why there is no key */
};

/* `passphrase` may be NULL. */
NEVER_NULL struct identity *identity_from_file(struct arena *arena, const char *path,
                                               const char *passphrase);
NEVER_NULL struct identity *identity_from_text(struct arena *arena, const char *text,
                                               const char *passphrase);
/* Asks the person at the terminal for the passphrase, unless they have been asked before. */
void identity_unlock(struct arena *arena, struct identity *identity);

/* A copy of the key that presents the certificate, which the arena frees; or NULL. */
ssh_key identity_certified(struct arena *arena, const struct identity *identity,
                           struct str certificate);

#endif
