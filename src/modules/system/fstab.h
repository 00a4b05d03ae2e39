/* The text of /etc/fstab and of the kernel's mount table. Results live in the arena. */
#ifndef PROV_MODULES_SYSTEM_FSTAB_H
#define PROV_MODULES_SYSTEM_FSTAB_H

#include "base/arena.h"

enum { FSTAB_SOURCE, FSTAB_PATH, FSTAB_TYPE, FSTAB_OPTIONS, FSTAB_DUMP, FSTAB_PASS, FSTAB_FIELDS };

/* Without escapes. An entry is known by its path; swap, whose path is `none`, by its source too. */
struct fstab_entry {
	const char *field[FSTAB_FIELDS];
};

struct str fstab_with(struct arena *arena, struct str text, const struct fstab_entry *entry);
struct str fstab_without(struct arena *arena, struct str text, const struct fstab_entry *entry);

/* The source of the topmost mount on `path` in the text of /proc/self/mounts, or NULL. */
const char *fstab_mounted_source(struct arena *arena, struct str mounts, struct str path);

#endif
