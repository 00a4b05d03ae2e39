/* The program of Terraform's `external` data source: a query on stdin, strings on stdout. */
#include "base/file.h"
#include "base/json.h"
#include "base/names.h"
#include "cli/project_flags.h"
#include "cli/session_flags.h"
#include "runner/findings.h"
#include "runner/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const struct value *read_query(struct session *session)
{
	struct buf *text = arena_buf(&session->arena);
	struct error *error = &session->error;

	if (!isatty(STDIN_FILENO) && !file_read_fd(STDIN_FILENO, "standard input", text, error))
		return NULL;

	struct str json = str_trim(str_skip_bom(buf_str(text)));
	const struct value *query = value_in(
		&session->arena, json.len ? json_parse(json, NULL, false, error) : value_map());

	if (!query)
		error_prefix(error, "the query on standard input");
	else if (query->type == V_MAP || query->type == V_NULL)
		return query;
	else
		error_format(error, ERROR_SYNTAX, NO_LOC,
		             "the query on standard input must be a JSON object");
	return NULL;
}

static bool take_query(struct session *session)
{
	const struct value *query = read_query(session);
	struct value *vars = value_in(&session->arena, value_map());
	struct value *layers = value_in(&session->arena, value_copy(session->options.extra_vars));

	MAP_EACH (entry, query) {
		if (!variable_name_check(entry->key, &session->error))
			return error_prefix(&session->error, "in the query");
		if (entry->value->type != V_NULL)
			map_set_key(vars, value_retain(entry->key), value_retain(entry->value));
	}
	list_push(layers, value_retain(vars));
	session->options.extra_vars = layers;
	return query;
}

static struct value *as_string(const struct value *value)
{
	struct buf json = { 0 };

	if (value->type == V_STRING)
		return value_retain(value);
	json_write(&json, value, NULL);

	struct value *string = value_string(buf_str(&json));

	buf_free(&json);
	return string;
}

/* What was set for one host comes as one object under its name. */
static bool write_answer(struct session *session, struct buf *out)
{
	const struct value *stats = run_stats(session->run);
	struct value *answer = value_in(&session->arena, value_map());

	MAP_EACH (entry, map_get(stats, RUN_STATS))
		map_set_key(answer, value_retain(entry->key), as_string(entry->value));
	MAP_EACH (entry, stats) {
		if (str_is(entry->key->string, RUN_STATS))
			continue;
		if (map_get_key(answer, entry->key))
			return error_set(&session->error,
			                 "set_stats has '%s' both as a name and as a host",
			                 value_c(entry->key));
		map_set_key(answer, value_retain(entry->key), as_string(entry->value));
	}
	json_write(out, answer, NULL);
	buf_add_char(out, '\n');
	return true;
}

static enum exit_status play(struct session *session, const char *path, struct buf *answer)
{
	struct loader loader = run_loader(session->run);
	struct validation validation = { loader.project, &session->arena };
	struct vec *plays = arena_vec(&session->arena), *playbooks = arena_vec(&session->arena);

	load_playbook(&loader, path, plays);
	validate_plays(&validation, plays);
	vec_push(playbooks, plays);

	enum exit_status status = findings_report(&loader, &validation, false);

	if (status == EXIT_OK)
		status = session_play(session, playbooks);
	if (status == EXIT_OK && !write_answer(session, answer))
		status = exit_with(&session->error);
	return status;
}

static enum exit_status answer_query(const struct value *given, const char *path,
                                     struct buf *answer)
{
	struct session session;
	bool ok = session_configure(&session, given) && take_query(&session);

	/* Terraform asks while it plans, and does not show warnings. */
	session.options.check = true;
	session.config.strict = true;
	if (ok)
		outputs_start(&session, NULL);

	enum exit_status status = ok && session_start(&session) ? play(&session, path, answer)
	                                                        : exit_with(&session.error);

	session_close(&session);
	return status;
}

static enum exit_status run(const struct value *given, const struct value *operands)
{
	if (list_len(operands) != 1)
		return usage_error("name one playbook: prov external facts.yml -i hosts");

	/* Until there is an answer, all that prov or its children print goes to stderr. */
	int out = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	struct buf answer = { 0 };
	struct error error;

	if (out < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) {
		error_format(&error, ERROR_GENERAL, NO_LOC, "cannot set standard output aside: %s",
		             strerror(errno));
		return exit_with(&error);
	}

	enum exit_status status = answer_query(given, value_c(list_at(operands, 0)), &answer);

	report_finish();
	dup2(out, STDOUT_FILENO);
	close(out);
	report_write(buf_str(&answer));
	buf_free(&answer);
	return status;
}

const struct subcommand subcommand_external = {
	.name = "external",
	.usage = "PLAYBOOK [-i INVENTORY] [FLAGS]",
	.summary = "Answer Terraform's external data source with what a playbook sets",
	.flags = { inventory_flags, selection_flags, run_flags, vault_flags },
	.run = run,
};
