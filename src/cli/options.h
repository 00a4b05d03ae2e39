/* Command lines. A subcommand describes its flags in tables, which also give its --help. */
#ifndef PROV_CLI_OPTIONS_H
#define PROV_CLI_OPTIONS_H

#include "base/value.h"
#include "runner/exit_status.h"

/* Tables end with { 0 }. */
struct flag {
	const char *name;     /* without the dashes */
	char letter;          /* or 0 */
	const char *argument; /* its name in the help, or NULL if the flag takes none */
	const char *help;     /* NULL hides the flag */
	const char *aliases;  /* other long names, comma-separated */
};

struct subcommand {
	const char *name;
	const char *usage; /* what follows "prov NAME" */
	const char *summary;
	const struct flag
		*flags[10]; /* tables, or NULL; of two rows with one name the first counts */
	/* `given` maps each flag's name to the list of its values, true for each use of a switch.
	 */
	enum exit_status (*run)(const struct value *given, const struct value *operands);
	enum exit_status on_bad_flags; /* if not EXIT_USAGE */
};

/* The last value of a flag, or NULL. */
const char *flag_text(const struct value *given, const char *name);
/* How often it was given. */
int flag_count(const struct value *given, const char *name);
/* Reads --output. */
bool flag_output_format(const struct value *given, bool *is_json, struct error *error);

/* Reports a mistake on the command line, and returns EXIT_USAGE. */
enum exit_status usage_error(const char *format, ...) PRINTF_LIKE(1, 2);

/* Parses `argv`, the words after the subcommand's name, and runs it. */
enum exit_status subcommand_run(const struct subcommand *subcommand, char **argv);

#endif
