#include "base/clock.h"
#include "base/file.h"
#include "base/suggest.h"
#include "base/vault.h"
#include "cli/ansible_names.h"
#include "cli/options.h"
#include "python/python.h"
#include "remote/remote.h"
#include "report/report.h"
#include "runner/outputs.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

extern const struct subcommand subcommand_adhoc;
extern const struct subcommand subcommand_config;
extern const struct subcommand subcommand_doc;
extern const struct subcommand subcommand_external;
extern const struct subcommand subcommand_galaxy;
extern const struct subcommand subcommand_history;
extern const struct subcommand subcommand_inventory;
extern const struct subcommand subcommand_plan;
extern const struct subcommand subcommand_play;
extern const struct subcommand subcommand_report;
extern const struct subcommand subcommand_validate;
extern const struct subcommand subcommand_vars;
extern const struct subcommand subcommand_vault;

static const struct subcommand *const subcommands[] = {
	&subcommand_play,     &subcommand_plan,
	&subcommand_adhoc,    &subcommand_validate,
	&subcommand_vars,     &subcommand_config,
	&subcommand_doc,      &subcommand_inventory,
	&subcommand_vault,    &subcommand_galaxy,
	&subcommand_external, &subcommand_report,
	&subcommand_history,  NULL,
};

static void print_help(void)
{
	report_print("usage: prov COMMAND [ARGUMENTS]\n\n");
	for (const struct subcommand *const *subcommand = subcommands; *subcommand; subcommand++)
		report_print("  %-10s %s\n", (*subcommand)->name, (*subcommand)->summary);
	report_print("\n`prov COMMAND --help` lists a command's flags.\n"
	             "`prov --version` prints the version.\n");
}

/* As in `prov site.yml` and `prov -i hosts site.yml`. */
static bool names_a_playbook(char **argv)
{
	bool found = file_is_regular(argv[0]);

	for (char **word = argv; *word && (word == argv || argv[0][0] == '-'); word++)
		found = found || str_has_suffix(str_c(*word), ".yml") ||
		        str_has_suffix(str_c(*word), ".yaml");
	return found;
}

static enum exit_status dispatch(char **argv)
{
	struct str name = str_c(argv[0]);
	struct suggestion suggestion = { .word = name };
	struct error error;

	if (str_is(name, "help") && argv[1] && argv[1][0] != '-')
		return dispatch((char *[]){ argv[1], "--help", NULL });
	if (!argv[0] || str_in_words(name, "help,--help,-h")) {
		print_help();
		return argv[0] ? EXIT_OK : EXIT_USAGE;
	}
	if (str_in_words(name, "version,--version"))
		return print_version();
	for (const struct subcommand *const *subcommand = subcommands; *subcommand; subcommand++) {
		if (str_is(name, (*subcommand)->name))
			return subcommand_run(*subcommand, argv + 1);
		suggest_offer(&suggestion, str_c((*subcommand)->name));
	}
	error_format(&error, ERROR_GENERAL, NO_LOC, "unknown command '%s'", argv[0]);
	error_hint(&error, "`prov --help` lists the commands");
	suggest_hint(&suggestion, &error);
	/* The other words are not repeated, since -e may hold a password. */
	if (names_a_playbook(argv))
		error_hint(&error, "to run a playbook: prov play %s%s",
		           argv[0][0] == '-' ? "" : argv[0],
		           argv[0][0] == '-' ? "..."
		           : argv[1]         ? " ..."
		                             : "");
	report_error(&error);
	return EXIT_USAGE;
}

static void prepare_descriptors(void)
{
	struct rlimit limit;

	/* A closed standard stream would be taken by the first socket, and get its output. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			break;
	}
	/* Every host keeps a connection open. Programs that close every descriptor on starting
	 * would crawl under a limit of millions. */
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < 65536) {
		limit.rlim_cur = limit.rlim_max < 65536 ? limit.rlim_max : 65536;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

int main(int argc, char **argv)
{
	struct arena arena = { 0 };

	(void)argc;
	prepare_descriptors();

	char **words = remote_enter(ansible_names_translate(&arena, argv));

	cancel_on_signals();
	report_start(&(struct report_options){ 0 });

	enum exit_status status = outputs_finish(dispatch(words));

	python_shutdown();
	report_finish();
	vault_forget();
	arena_free(&arena);
	if (status == EXIT_OK && report_write_failed())
		status = EXIT_ERROR;
	return (int)status;
}
