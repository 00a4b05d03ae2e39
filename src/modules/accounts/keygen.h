/* ssh-keygen on the host, with passphrases kept out of its arguments. */
#ifndef PROV_MODULES_ACCOUNTS_KEYGEN_H
#define PROV_MODULES_ACCOUNTS_KEYGEN_H

#include "modules/tool.h"

/* Shell text: ssh-keygen with these arguments, which is told the passphrase whenever it asks. */
NEVER_NULL const char *keygen_line(struct arena *arena, const char *arguments,
                                   struct str passphrase);
/* Runs a script that holds such lines, and marks the task as changed. It travels on stdin. */
bool keygen_change(struct call *call, const char *script);

#endif
