#include "runner/plays_file/plays_file.h"

#include "base/json.h"
#include "base/version.h"
#include "base/warning.h"
#include "runner/findings.h"
#include "runner/galaxy_settings.h"
#include "runner/listing.h"
#include "runner/plays_file/step.h"
#include "runner/plays_file/step_login.h"
#include "runner/plays_file/step_remote.h"
#include "runner/recorded_run.h"

/* What is found in the file, and in all that it names. */
struct inspection {
	const struct plays_command *command;
	struct validation found;
	bool is_thorough; /* as `prov validate` is */
	size_t play_count;
	struct remote *remote; /* gathers what a bastion would need; or NULL */
};

static void note(struct inspection *inspection, const struct error *error)
{
	validation_add(&inspection->found, error, true);
}

/* Each password is read once, however many plays name it. */
static void unlock_vaults(struct inspection *inspection)
{
	struct session *session = inspection->command->session;
	struct value *known = value_in(&session->arena, value_list());

	VEC_EACH (const struct step, step, inspection->command->file->steps) {
		LIST_EACH (id, map_get(step->settings, "vault_id")) {
			struct vault_secret secret;

			if (list_has_string(known, id->string))
				continue;
			list_push(known, value_retain(id));
			if (config_read_vault_id(&session->config, value_c(id), false,
			                         &session->arena, &secret, &session->error))
				vault_add_password(secret.label, secret.password);
			else
				note(inspection, &session->error);
		}
	}
}

static bool may_be_installed_later(const struct error *problem)
{
	struct str message = str_c(problem->message);

	if (problem->kind == ERROR_NOT_FOUND)
		return str_has_prefix(message, "the role ");
	/* Any module may come with a collection or a role, and any other plugin with a collection.
	 */
	return problem->kind == ERROR_UNSUPPORTED &&
	       (str_has_prefix(message, "prov has no module ") ||
	        str_contains(message, "the collection "));
}

/* Returns whether the plays are whole, which they are not while they lack a role or a collection.
 */
static bool note_problems(struct inspection *inspection, const struct loaded_step *loaded)
{
	const struct vec *problems = loaded->loader.problems;
	bool is_whole = true;

	for (size_t i = 0; problems && i < problems->len; i++) {
		const struct error *problem = problems->items[i];

		if (loaded->may_lack_roles && may_be_installed_later(problem))
			is_whole = false;
		else
			note(inspection, problem);
	}
	return is_whole;
}

static void validate_step(struct inspection *inspection, const struct step *step,
                          struct loaded_step *loaded)
{
	struct session *session = &loaded->session;
	struct validation validation = { loaded->loader.project, &session->arena,
		                         inspection->is_thorough };
	/* A module's arguments are part of the plays file. */
	bool is_strict = step->kind == STEP_MODULE || inspection->is_thorough;

	if (!note_problems(inspection, loaded))
		return;
	findings_validate(session, &validation, &loaded->loader, loaded->plays,
	                  is_strict && !loaded->may_lack_hosts);
	map_update(inspection->found.outside_names, validation.outside_names);
	for (size_t i = 0; validation.findings && i < validation.findings->len; i++) {
		const struct finding *finding = validation.findings->items[i];

		validation_add(&inspection->found, &finding->error,
		               findings_is_error(finding, is_strict && !loaded->may_lack_roles));
	}
}

static void describe_step(struct session *session, const struct step *step,
                          struct loaded_step *loaded)
{
	struct buf module = { 0 };

	json_write(&module, map_get(step->action, "module"), NULL);
	json_write(&module, map_get(step->action, "args"), NULL);
	slicing_add_text(session, buf_str(&module));
	buf_free(&module);
	/* One slice may find the roles that another has just installed. */
	slicing_add(session, &loaded->session, loaded->may_lack_roles ? 1 : SIZE_MAX);
}

static void inspect_step(struct inspection *inspection, const struct step *step)
{
	struct loaded_step loaded;

	if (step_load(&loaded, inspection->command, step, false)) {
		validate_step(inspection, step, &loaded);
		describe_step(inspection->command->session, step, &loaded);
		inspection->play_count += loaded.plays->len;
		if (inspection->remote && step_remote_is_wanted(inspection->command))
			step_remote_add(inspection->remote, inspection->command, &loaded);
	} else {
		error_place(&loaded.session.error, step->action->loc);
		note(inspection, &loaded.session.error);
	}
	session_close(&loaded.session);
}

/* Loads the file, and reports all that is wrong with it. Returns whether it may be played. */
static bool inspect(struct inspection *inspection, struct plays_command *command)
{
	struct session *session = command->session;
	const struct play_source *source = command->source;

	command->file =
		plays_file_load(&session->arena, source->document, source->directory, PROV_VERSION);
	inspection->command = command;
	inspection->found.arena = &session->arena;
	inspection->found.outside_names = value_in(&session->arena, value_map());
	VEC_EACH (const struct error, problem, command->file->problems)
		note(inspection, problem);
	if (!remote_is_on_bastion())
		unlock_vaults(inspection);
	if (!step_login_apply(session, command->file))
		note(inspection, &session->error);
	VEC_EACH (const struct step, step, command->file->steps) {
		if (step->kind != STEP_GALAXY_INSTALL)
			inspect_step(inspection, step);
	}
	return findings_report(&(struct loader){ 0 }, &inspection->found, true) == EXIT_OK;
}

static enum exit_status list_step(const struct step *step, struct loaded_step *loaded)
{
	const char *name = value_c(
		map_get(step->action, step->kind == STEP_PLAYBOOK ? "file_path" : "module"));

	return listing_print(&loaded->session, name, loaded->plays)
	               ? EXIT_OK
	               : exit_with(&loaded->session.error);
}

static enum exit_status play_loaded(struct loaded_step *loaded)
{
	struct session *session = &loaded->session;
	struct validation validation = { loaded->loader.project, &session->arena };
	struct vec *playbooks = arena_vec(&session->arena);

	transport_forget_new_host_keys(session->options.check);
	/* A slice's guard learns from validation, and the step may have gained roles since. */
	if (validation.project->allows)
		validate_plays(&validation, loaded->plays);
	if (findings_report(&loaded->loader, &validation, false) != EXIT_OK)
		return EXIT_INVALID;
	vec_push(playbooks, loaded->plays);
	report_start(&session->report);
	return session_play(session, playbooks);
}

static enum exit_status install(struct session *session, const struct step *step,
                                enum galaxy_kinds kinds)
{
	const struct value *action = step->action;
	struct galaxy_install options;

	if (session->options.check || value_truthy(map_get(step->settings, "check"))) {
		warn_at(action->loc, "no roles are installed in check mode, and no collections");
		return EXIT_OK;
	}
	if (!galaxy_defaults(&session->config, &session->arena, &options, &session->error))
		return exit_with(&session->error);
	if (value_truthy(map_get(action, "roles_only")) && kinds == GALAXY_COLLECTIONS)
		return EXIT_OK;
	options.kinds = value_truthy(map_get(action, "roles_only")) ? GALAXY_ROLES : kinds;
	options.role_file = value_c(map_get(action, "role_file"));
	options.force = value_truthy(map_get(action, "force"));
	options.no_deps = value_truthy(map_get(action, "no_deps"));
	options.ignore_errors = value_truthy(map_get(action, "ignore_errors"));
	options.ignore_certs |= value_truthy(map_get(action, "ignore_certs"));
	options.keep_scm_meta = value_truthy(map_get(action, "keep_scm_meta"));
	options.verbose = value_truthy(map_get(action, "verbose"));
	if (map_get(action, "roles_path"))
		options.roles_path = value_c(map_get(action, "roles_path"));
	if (map_get(action, "server"))
		options.server = value_c(map_get(action, "server"));
	if (session->report.json)
		options.progress = NULL;
	if (!options.roles_path)
		error_format(
			&session->error, ERROR_SYNTAX, action->loc,
			"`plays.galaxy_install.roles_path` must be set, as the config has none");
	else if (galaxy_install(&options, &session->error))
		return EXIT_OK;
	return exit_with(&session->error);
}

/* The step is loaded anew, since those before it may have changed its files. */
static enum exit_status play_step(const struct plays_command *command, const struct step *step)
{
	bool is_due = !listing_replaces_play(&command->session->flags);
	struct loaded_step loaded;
	enum exit_status status;

	if (step->kind == STEP_GALAXY_INSTALL)
		return is_due ? install(command->session, step,
		                        remote_is_on_bastion() ? GALAXY_ROLES : GALAXY_BOTH)
		              : EXIT_OK;
	if (!step_load(&loaded, command, step, is_due))
		status = exit_with(&loaded.session.error);
	else
		status = is_due ? play_loaded(&loaded) : list_step(step, &loaded);
	if (status == EXIT_OK && !run_awaits_start(loaded.session.run))
		command->session->options.start_at_task = NULL;
	session_close(&loaded.session);
	return status;
}

/* Collections are installed here, where ansible-core is. The bastion gets those that it loads. */
static enum exit_status play_remotely(struct inspection *inspection)
{
	const struct plays_command *command = inspection->command;
	enum exit_status status = EXIT_OK;
	bool has_installed = false;

	VEC_EACH (const struct step, step, command->file->steps) {
		if (status == EXIT_OK && step->kind == STEP_GALAXY_INSTALL) {
			status = install(command->session, step, GALAXY_COLLECTIONS);
			has_installed = true;
		} else if (status == EXIT_OK && has_installed) {
			inspect_step(inspection, step);
		}
	}
	if (status == EXIT_OK)
		return step_remote_play(inspection->remote, command);
	remote_free(inspection->remote);
	return status;
}

enum exit_status plays_file_play(struct session *session, const struct play_source *source)
{
	struct plays_command command = { session, source };
	struct remote remote = { 0 };
	struct inspection inspection = { .remote = &remote };
	enum exit_status status = inspect(&inspection, &command) ? EXIT_OK : EXIT_INVALID;

	if (status == EXIT_OK && !command.file->remote &&
	    !remote_check_flags(&session->flags, &session->error))
		status = exit_with(&session->error);
	if (status == EXIT_OK && !listing_replaces_play(&session->flags) &&
	    !recorded_run_begin(session, source, &status)) {
		remote_free(&remote);
		return status;
	}
	if (status == EXIT_OK && step_remote_is_wanted(&command) &&
	    !listing_replaces_play(&session->flags))
		return play_remotely(&inspection);
	remote_free(&remote);
	if (status == EXIT_OK && !listing_replaces_play(&session->flags))
		slicing_begin(session);
	VEC_EACH (const struct step, step, command.file->steps) {
		if (status == EXIT_OK)
			status = play_step(&command, step);
	}
	return status;
}

enum exit_status plays_file_validate(struct session *session, const struct play_source *source)
{
	struct plays_command command = { session, source };
	struct inspection inspection = { .is_thorough = true };

	if (!inspect(&inspection, &command))
		return EXIT_INVALID;
	findings_report_none(&inspection.found, inspection.play_count);
	return EXIT_OK;
}
