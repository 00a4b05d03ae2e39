/*
 * "Make this file so": the one way in which modules write a file on a host.
 *
 * Each function here compares, honours check mode, records the diff, marks the task changed, and
 * replaces the file atomically. With nothing to change it takes one round trip, otherwise two
 * (`validate` adds two). It sets no other key of the result, so a module may put several files.
 *
 *	struct put put = { .path = "/etc/motd", .attributes = { .mode = "0644" } };
 *
 *	return put_content(call, &put, STR("hello\n"));
 *
 * To edit what a file already holds, see edit.h.
 */
#ifndef PROV_MODULE_UTILS_FILES_PUT_H
#define PROV_MODULE_UTILS_FILES_PUT_H

#include "module_utils/files/attributes.h"
#include "module_utils/files/source.h"

struct put {
	/* What is wanted. Only `path` is needed. */
	const char *path;
	struct attributes attributes; /* what these leave open, an old file keeps */
	const char *new_mode;         /* for a new file, in place of what the umask gives */
	const char *inside;           /* if `path` is a directory, the name of the file in it */
	bool follow;                  /* write through a link, instead of replacing it */
	bool edit_replaces_link;      /* edit_file() follows links unless this is set */
	bool edit_keeps_no_lines;     /* the editor only passes over them, so any number will do */
	bool edit_keeps_crlf;         /* the editor sees LF, and the file keeps its line ends */
	bool keep_existing;           /* leave a file that is there entirely alone */
	bool make_parents;
	struct attributes parents; /* of those directories; an owner or group must be the file's */
	bool backup;
	const char *validate; /* a command line with %s */

	/* What happened, or would have. */
	struct host_file file; /* as it was found; `real_path` is what was written */
	struct file_stat stat; /* as it is now */
	const char *context;
	bool content_changed, attributes_changed;
	const char *backup_file; /* or NULL */

	/* For edit.c. */
	bool is_edit;      /* write only if the file is still what `file` says */
	bool outdated;     /* it was not, so the put failed */
	struct str edited; /* what the edit made of it */
};

/* Starts a put with the arguments of file_write_params. */
bool put_from_args(struct call *call, const char *path, struct put *out);

bool put_content(struct call *call, struct put *put, struct str content);
bool put_source(struct call *call, struct put *put, struct source *source);
/* Only the attributes, of a path that must exist. */
bool put_attributes(struct call *call, struct put *put);
/* Removes a file or a link, if it is there. */
bool put_absent(struct call *call, struct put *put);

/* In a plan: notes the regular file that would be written. */
bool put_simulate(struct call *call, const char *path, struct file_traits traits,
                  struct source *source);

/* Sets the result's mode, owner, size and the like, and `backup_file` if there is one. */
void put_describe(struct call *call, const struct put *put);

/*
 * The halves of the above, for inspecting other paths in the same round trip: put_ask(), then
 * file_inspect() with &put->file among the files, then one of the others. `source` may be NULL
 * in put_ask() if it is not known yet; the file's checksum is then always taken.
 */
void put_ask(const struct call *call, struct put *put, const struct source *source);
bool put_settle(struct call *call, struct put *put, struct source *source);
bool put_settle_attributes(struct call *call, struct put *put);
bool put_settle_absent(struct call *call, struct put *put);

#endif
