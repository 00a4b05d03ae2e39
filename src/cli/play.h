/* What `prov plan` shares with `prov play`. */
#ifndef PROV_CLI_PLAY_H
#define PROV_CLI_PLAY_H

#include "cli/play_source.h"

extern const struct subcommand subcommand_play;
extern const struct flag play_flags[];

/* Loads the playbooks or the plays file, and plays or lists them. */
source_action play_playbooks, play_plays_file;
/* Returns the status as it is. */
enum exit_status play_end(struct session *session, enum exit_status status);

#endif
