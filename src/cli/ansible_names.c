#include "cli/ansible_names.h"

#include "base/file.h"
#include "base/installation.h"
#include "base/path.h"
#include "base/version.h"
#include "engine/magic.h"
#include "report/report.h"

#include <stdlib.h>

/* packaging/install makes a link for each. */
static const struct ansible_command {
	const char *name, *subcommand;
	const char *flag; /* one that it implies, or NULL */
} commands[] = {
	{ "ansible", "run" },
	{ "ansible-doc", "doc" },
	{ "ansible-galaxy", "galaxy" },
	/* A script would take the mask for the value. */
	{ "ansible-inventory", "inventory", "--show-secrets" },
	{ "ansible-playbook", "play" },
	{ "ansible-vault", "vault" },
};

static const struct ansible_command *acted;

static const struct ansible_command *find_command(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		if (str_is(str_c(name), commands[i].name))
			return &commands[i];
	}
	return NULL;
}

char **ansible_names_translate(struct arena *arena, char **argv)
{
	if (!argv[0])
		return argv;
	acted = find_command(path_basename(argv[0]));
	/* The bundle's launcher passes the name on as the first word. */
	if (!acted && (acted = find_command(argv[1])))
		argv++;
	if (!acted)
		return argv + 1;

	struct vec *words = arena_vec(arena);

	vec_push(words, acted->subcommand);
	if (acted->flag)
		vec_push(words, acted->flag);
	while (*++argv)
		vec_push(words, *argv);
	vec_push(words, NULL);
	return (char **)words->items;
}

static void add_paths(struct buf *out, const struct value *paths, const char *between)
{
	LIST_EACH (path, paths)
		buf_printf(out, "%s%s", path_index ? between : "", value_c(path));
}

/* The link, if prov is installed with it: scripts look for the other commands beside it. */
static const char *own_path(struct arena *arena)
{
	const char *program = arena_own(arena, realpath(installation_program(), NULL));

	if (!program)
		return "None";

	const char *link = path_normalize(
		arena, arena_printf(arena, "%s/../../libexec/prov/%s", program, acted->name));

	return file_exists(link) ? link : program;
}

/* Packer and Vagrant read the first line, and scripts look for the others by their names. */
static void print_as_ansible(struct config *config)
{
	struct buf *out = arena_buf(&config->arena);

	buf_printf(out, "%s [core %d.%d.%d]\n", acted->name, ANSIBLE_MAJOR, ANSIBLE_MINOR,
	           ANSIBLE_REVISION);
	buf_printf(out, "  config file = %s\n", config->file ? config->file : "None");
	buf_add_c(out, "  configured module search path = ['");
	add_paths(out, config->library, "', '");
	buf_add_c(out, "']\n  ansible collection location = ");
	add_paths(out, config->collections_path, ":");
	buf_printf(out, "\n  executable location = %s\n", own_path(&config->arena));
	buf_add_c(out, PROV_VERSION_LINE PROV_VERSION "\n");
	report_print("%s", buf_c(out));
}

enum exit_status print_version(void)
{
	enum exit_status status = EXIT_OK;
	struct config config;
	struct error error;

	if (!acted) {
		report_print("prov %s\n", PROV_VERSION);
		return status;
	}
	if (config_load(&config, &error))
		print_as_ansible(&config);
	else
		status = exit_with(&error);
	config_free(&config);
	return status;
}
