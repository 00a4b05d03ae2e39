/* What `prov play` and `prov validate` are given: playbooks, or one plays file. */
#ifndef PROV_CLI_PLAY_SOURCE_H
#define PROV_CLI_PLAY_SOURCE_H

#include "cli/session_flags.h"
#include "runner/source.h"

/* The row for --from-env in a table of flags. */
/* clang-format off */
#define FROM_ENV_FLAG { "from-env", 0, "NAME", "read a plays file from this environment variable" }
/* clang-format on */

/* Gets a session that is configured and not yet started. */
typedef enum exit_status source_action(struct session *session, const struct play_source *source);

struct source_command {
	const char *name;
	source_action *on_playbooks, *on_plays_file;
	/* Comes last, whatever went wrong, and returns the exit status. May be NULL. */
	enum exit_status (*on_end)(struct session *session, enum exit_status status);
	/* Turns what was read from a stream into the text to parse. May be NULL. */
	bool (*decode)(struct buf *text, struct error *error);
};

/* If the command line names no source, this says so. */
bool play_source_is_named(const struct source_command *command, const struct value *given,
                          const struct value *operands);
/* Reads the source that the command line names, and acts on it. */
enum exit_status play_source_run(const struct source_command *command, const struct value *given,
                                 const struct value *operands);
/* load_playbook() for one of `names`. */
void play_source_load(const struct play_source *source, struct loader *loader, const char *name,
                      struct vec *plays);

#endif
