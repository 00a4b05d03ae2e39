/* Quoting for command lines that an account's own shell reads, which may be csh or fish. */
#ifndef PROV_TRANSPORT_PORTABLE_H
#define PROV_TRANSPORT_PORTABLE_H

#include "base/arena.h"

/* One word for all of them, and for sh. csh alone cannot take a newline. */
NEVER_NULL const char *portable_word(struct arena *arena, const char *text);

#endif
