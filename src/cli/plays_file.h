/* `prov play` and `prov validate` on a plays file. */
#ifndef PROV_CLI_PLAYS_FILE_H
#define PROV_CLI_PLAYS_FILE_H

#include "cli/play_source.h"
#include "load/plays_file/plays_file.h"

/* The session must be configured, and not started. */
enum exit_status plays_file_play(struct session *session, const struct value *given,
                                 const struct play_source *source);
enum exit_status plays_file_validate(struct session *session, const struct value *given,
                                     const struct play_source *source);

#endif
