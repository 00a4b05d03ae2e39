/* What the modules for a host's settings share. */
#ifndef PROV_MODULES_SYSTEM_SETTINGS_H
#define PROV_MODULES_SYSTEM_SETTINGS_H

#include "modules/files/edit.h"

#define SYSTEMD_IS_RUNNING "[ -d /run/systemd/system ]"

/* Fills `words` with the first `limit` words of the line, and returns how many it has in all. */
size_t settings_words(struct str line, struct str *words, size_t limit);

/* The value of the last KEY=value line, without quotes. Its `ptr` is NULL if there is none. */
struct str settings_get(struct str text, const char *key);
/* `text` with each such line, or else a new last line, as KEY=value. */
struct str settings_set(struct arena *arena, struct str text, const char *key, const char *value);

/* A script that prints a small text file with builtins alone, or nothing if it is missing. */
NEVER_NULL const char *settings_read_script(struct arena *arena, const char *path);

/* Returns `said`, ready for one more remark of a result's `msg`. */
NEVER_NULL struct buf *settings_next_remark(struct buf *said, const char *separator);

#endif
