/* What `prov play` and `prov validate` are given: playbooks, or one plays file. */
#ifndef PROV_CLI_PLAY_SOURCE_H
#define PROV_CLI_PLAY_SOURCE_H

#include "cli/session.h"

/* The row for --from-env in a table of flags. */
/* clang-format off */
#define FROM_ENV_FLAG { "from-env", 0, "NAME", "read a plays file from this environment variable" }
/* clang-format on */

struct play_source {
	const struct value *names; /* the operands, or a name for the variable */
	/* A plays file, or a playbook that cannot be read again; otherwise NULL. */
	const struct value *document;
	const char *path;   /* the document's, if it is in a regular file */
	const char *folder; /* where its relative paths start */
	struct str text;    /* what it was parsed from, if it has no path */
};

/* What it reads lives in the session, which must be configured. */
bool play_source_read(struct play_source *source, struct session *session,
                      const struct value *given, const struct value *operands);
/* load_playbook() for one of `names`. */
void play_source_load(const struct play_source *source, struct loader *loader, const char *name,
                      struct vec *plays);

#endif
