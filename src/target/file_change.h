/*
 * Changes to files on a host, gathered into one script: one round trip for all of them.
 * The first step that fails ends the script, and what its tool said becomes the error.
 */
#ifndef PROV_TARGET_FILE_CHANGE_H
#define PROV_TARGET_FILE_CHANGE_H

#include "base/table.h"
#include "target/file_inspect.h"

#define PERMISSION_BITS 07777
/* lsattr shows these, but they are not for chattr to change. */
#define FLAGS_OF_THE_FILE_SYSTEM "eEhINVXZ"

/* What a file has besides its content. */
struct file_traits {
	mode_t mode;                 /* with the type */
	int64_t uid, gid;            /* or NO_ID: whatever the host gives it */
	const char *context, *flags; /* SELinux's, and chattr's letters; or NULL */
};

struct file_traits file_traits_of_stat(const struct file_stat *stat);
/* Of what `file->stat` describes. */
struct file_traits file_traits_of(const struct host_file *file);
bool file_traits_equal(const struct file_traits *a, const struct file_traits *b);

struct change {
	struct target *target;
	struct arena *arena;
	const struct identity *identity;
	const char *on_failure; /* a command that cleans up, or NULL */
	struct reply reply;     /* after change_run() */
	struct str marker;
	struct buf *steps;
	struct vec *batches;
	struct table batch_index;
};

/* Costs no round trip. NULL if the host cannot be reached. */
struct change *change_new(struct target *target, struct error *error);
bool change_is_empty(const struct change *change);

/* Adds a shell command. Paths in it go through change_word(). */
void change_step(struct change *change, const char *format, ...) PRINTF_LIKE(2, 3);
NEVER_NULL const char *change_word(const struct change *change, const char *path);

/*
 * Adds `COMMAND PATH LAST`, where `last` is shell text. Until the next change_step() or
 * change_flush(), calls with the same command and `last` share one program.
 */
void change_each(struct change *change, const char *command, const char *path, const char *last);
/* Takes a path from the traits that it has to those wanted, sharing programs in the same way. */
void change_traits(struct change *change, const char *path, const struct file_traits *have,
                   const struct file_traits *want);
void change_flush(struct change *change);
/* Makes a symbolic link. `replace` takes the place of a file or link, without a gap if it can. */
void change_link(struct change *change, const char *target, const char *path, bool replace);
/* Copies a file with its traits. A copy that falls short is removed. */
void change_backup(struct change *change, const char *path, const char *backup);

/* The traits of a file (S_IFREG) or a folder (S_IFDIR) that is made at a missing path. */
struct file_traits change_new_traits(const struct change *change, const struct host_file *missing,
                                     mode_t type);

/* Runs the steps, then inspects `after` anew. It and `payload` may be NULL. */
bool change_run(struct change *change, const struct payload *payload, struct host_file *after,
                struct error *error);

#endif
