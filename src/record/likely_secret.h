/* What the run record leaves out by its name or its form, though nothing has marked it secret. */
#ifndef PROV_RECORD_LIKELY_SECRET_H
#define PROV_RECORD_LIKELY_SECRET_H

#include "base/str.h"

/* Such as db_password or API_TOKEN. */
bool likely_secret_name(struct str name);
/* A private key, also as slurp gives it, or a password's hash. */
bool likely_secret_text(struct str text);

#endif
