/* What `prov plan` shares with `prov play`. */
#ifndef PROV_CLI_PLAY_H
#define PROV_CLI_PLAY_H

#include "cli/options.h"

extern const struct flag play_flags[];

/* Loads and plays what the command line names. `name` is the subcommand's. */
enum exit_status play_command(const char *name, const struct value *given,
                              const struct value *operands);

#endif
