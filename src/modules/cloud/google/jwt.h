#ifndef PROV_MODULES_CLOUD_GOOGLE_JWT_H
#define PROV_MODULES_CLOUD_GOOGLE_JWT_H

#include "base/value.h"

/* A JSON Web Token signed with RS256, or NULL. The key is PKCS#8 or PKCS#1; its id may be NULL. */
const char *jwt_sign(struct arena *arena, const struct value *claims, struct str key_pem,
                     const struct value *key_id, struct error *error);

#endif
