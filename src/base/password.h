/* Password hashes, as crypt(3) writes them. */
#ifndef PROV_BASE_PASSWORD_H
#define PROV_BASE_PASSWORD_H

#include "base/buf.h"

/*
 * Appends the hash. `setting` is a scheme's prefix with its salt, or an earlier hash. Apache's
 * $apr1$ is known too. False, with nothing appended, for a setting that libcrypt refuses.
 */
bool password_hash(struct buf *out, const char *password, const char *setting);
/* Appends `size` random characters, of those that every scheme takes as salt. */
void password_salt(struct buf *out, size_t size);

#endif
