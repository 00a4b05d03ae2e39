/* Hashes, random bytes, and the text encodings that carry them. */
#ifndef PROV_BASE_DIGEST_H
#define PROV_BASE_DIGEST_H

#include "base/buf.h"

#define DIGEST_HEX_SIZE 129

struct digest;

/* `algorithm` is hashlib's name: "md5", "sha1", "sha256". NULL or false if it is unknown. */
struct digest *digest_begin(const char *algorithm);
void digest_add(struct digest *digest, struct str data);
/* Frees the digest. */
void digest_end(struct digest *digest, char hex[DIGEST_HEX_SIZE]);
bool digest_hex(const char *algorithm, struct str data, char hex[DIGEST_HEX_SIZE]);

void hex_encode(struct buf *out, struct str data);
bool hex_decode(struct buf *out, struct str text);
void base64_encode(struct buf *out, struct str data);
/* Skips characters outside the alphabet, as Python does. False if the padding is wrong. */
bool base64_decode(struct buf *out, struct str text);

/* Fit for keys and nonces. */
void random_fill(void *bytes, size_t size);
/* Appends `size` such bytes, in hex. */
void random_add_hex(struct buf *out, size_t size);

#endif
