#include "base/file.h"
#include "base/path.h"
#include "cli/play_source.h"
#include "cli/project_flags.h"
#include "cli/session_flags.h"
#include "report/problem_list.h"
#include "runner/findings.h"
#include "runner/plays_file/plays_file.h"
#include "template/template.h"

#include <string.h>

static const struct flag validate_flags[] = {
	{ "fail-on-warnings", 0, NULL, "exit 4 after a warning too" },
	{ "output", 0, "FORMAT", "text, json or sarif" },
	FROM_ENV_FLAG,
	{ 0 },
};

/* A project's directory may have tasks/ too, but no main file in it. */
static bool is_role(struct arena *arena, const char *path)
{
	static const char *const parts[] = { "tasks", "defaults", "handlers", "meta" };
	static const char *const names[] = { "main.yml", "main.yaml", "main.json", "main" };

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		for (size_t j = 0; j < COUNT_OF(names); j++) {
			if (file_exists(arena_printf(arena, "%s/%s/%s", path, parts[i], names[j])))
				return true;
		}
	}
	return false;
}

/* Beside the roles/ that it is in, if any, so that it has the project's plugins and other roles. */
static const char *playbook_directory(struct arena *arena, const char *role)
{
	for (const char *above = role; path_basename(above)[0];
	     above = path_dirname(arena, above)) {
		if (strcmp(path_basename(above), "roles") == 0)
			return path_dirname(arena, above);
	}
	return role;
}

/* In a play of its own. */
static void load_role(struct loader *loader, const char *path, struct vec *plays)
{
	struct value *list = value_in(loader->arena, value_list());
	struct value *play = value_map(), *roles = value_list();

	list_push(roles, value_cstring(path));
	map_set(play, "hosts", value_cstring("all"));
	map_set(play, "gather_facts", value_bool(true));
	map_set(play, "roles", roles);
	list_push(list, play);
	load_plays(loader, list, playbook_directory(loader->arena, path), plays);
}

static bool has_inventory(const struct config *config)
{
	LIST_EACH (source, config->inventory) {
		if (!str_is(value_str(source), DEFAULT_INVENTORY) || file_exists(DEFAULT_INVENTORY))
			return true;
	}
	return false;
}

static enum exit_status validate(struct session *session, const struct play_source *source)
{
	struct arena *arena = &session->arena;
	struct config *config = &session->config;
	size_t role_count = 0;

	LIST_EACH (name, source->names)
		role_count +=
			!source->document && is_role(arena, path_absolute(arena, value_c(name)));
	if (role_count && role_count < list_len(source->names))
		return usage_error("name either playbooks or roles, not both");
	/* The project's inventory may be a script that needs a network and a login. */
	if (role_count && !session->flags.has_inventory) {
		config->inventory = value_in(&config->arena, value_list());
		config->all_unparsed_is_failed = config->strict = false;
	}
	/* A hook or a role's CI has no inventory, and must be able to pass without a warning. */
	if (!has_inventory(config)) {
		config->inventory_unparsed_warning = config->localhost_warning = false;
		config->host_pattern_mismatch = MISMATCH_IGNORE;
	}
	if (!session_start(session))
		return exit_with(&session->error);

	struct loader loader = run_loader(session->run);
	struct validation validation = { loader.project, arena, .is_thorough = true,
		                         .is_role_alone = role_count > 0 };
	struct vec *plays = arena_vec(arena);

	LIST_EACH (name, source->names) {
		if (role_count)
			load_role(&loader, path_absolute(arena, value_c(name)), plays);
		else
			play_source_load(source, &loader, value_c(name), plays);
	}
	findings_validate(session, &validation, &loader, plays, true);
	if (findings_report(&loader, &validation, true) != EXIT_OK)
		return EXIT_INVALID;
	findings_report_none(&validation, plays->len);
	return EXIT_OK;
}

static enum exit_status refuse_warnings(size_t count)
{
	struct error error;

	error_format(&error, ERROR_GENERAL, NO_LOC,
	             "%zu warning%s, which --fail-on-warnings forbids", count,
	             count == 1 ? "" : "s");
	report_error(&error);
	return EXIT_INVALID;
}

static enum exit_status run(const struct value *given, const struct value *operands)
{
	static const struct source_command command = { "validate", validate, plays_file_validate };
	struct str format = str_c(flag_text(given, "output"));

	if (format.len && !str_in_words(format, "text,json,sarif"))
		return usage_error("--output must be text, json or sarif");

	/* To a session, --output means the events of a run. */
	struct value *others = value_copy(given);

	map_remove(others, STR("output"));
	template_forbid_writes();
	if (str_in_words(format, "json,sarif"))
		problem_list_start();

	enum exit_status status = play_source_run(&command, others, operands);
	size_t refused = flag_count(given, "fail-on-warnings") ? report_warning_count() : 0;

	if (problem_list_is_started())
		problem_list_finish(str_is(format, "sarif"), status == EXIT_OK && !refused);
	value_release(others);
	return status == EXIT_OK && refused ? refuse_warnings(refused) : status;
}

const struct subcommand subcommand_validate = {
	.name = "validate",
	.usage = "PLAYBOOK...|ROLE...|PLAYS_FILE|- [-i INVENTORY] [FLAGS]",
	.summary = "Report what is wrong in playbooks, roles or a plays file, without connecting",
	.flags = { inventory_flags, slice_flags, selection_flags, vault_flags, validate_flags },
	.run = run,
};
