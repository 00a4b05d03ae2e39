/*
 * What the file operations share: paths as shell words, and replies in sections.
 *
 * A script sets $_m to a random marker, and starts each section by printing it and a tag letter.
 * No file's name or content can imitate that, so a tool's raw output needs no escaping.
 */
#ifndef PROV_TARGET_FILE_SCRIPT_H
#define PROV_TARGET_FILE_SCRIPT_H

#include "target/target.h"

#include <sys/types.h>

#define SELINUX_IS_ON "[ -e /sys/fs/selinux/enforce ]"

struct sections {
	struct str marker, rest;
};

/* Starts a script, and returns its marker. */
struct str script_begin(struct arena *arena, struct buf *script);
/* False at the end. What comes before the first marker is dropped. */
bool sections_next(struct sections *sections, char *tag, struct str *body);

/* `path` in a form that no tool takes for an option or for stdin. */
NEVER_NULL const char *script_path(struct arena *arena, const char *path);
/* The same, quoted. */
NEVER_NULL const char *script_word(struct arena *arena, const char *path);
/* A name for a temporary file, hidden from globs, that nothing else has. */
NEVER_NULL const char *script_temporary_name(struct arena *arena);

/* Commands that still lack their paths. A negative id is left alone; with two, NULL. */
const char *script_chown(struct arena *arena, int64_t uid, int64_t gid);
NEVER_NULL const char *script_chmod(struct arena *arena, mode_t mode);
NEVER_NULL const char *script_chcon(struct arena *arena, const char *context);

/* Sets the error to what a failed script printed. */
bool script_failure(const struct reply *reply, struct error *error);
bool script_garbled(const char *path, struct error *error);

#endif
