#include "cli/session_flags.h"

#include "base/caller.h"
#include "base/document.h"
#include "base/keyvalue.h"
#include "base/path.h"
#include "base/warning.h"
#include "cli/project_flags.h"
#include "python/callbacks.h"
#include "runner/listing.h"

#include <limits.h>

const struct flag selection_flags[] = {
	VARIABLE_FLAGS,
	{ "tags", 't', "TAGS", "only the tasks with these tags" },
	{ "skip-tags", 0, "TAGS", "leave out the tasks with these tags" },
	{ 0 },
};

const struct flag run_flags[] = {
	{ "check", 'C', NULL, "change nothing; report what would change" },
	{ "diff", 'D', NULL, "show the changes to files" },
	{ "forks", 'f', "N", "how many hosts to work on at once (64)" },
	{ "user", 'u', "USER", "log in as this user" },
	{ "private-key", 0, "FILE", "log in with this key", "key-file" },
	{ "ask-pass", 'k', NULL, "ask for the login password" },
	{ "connection-password-file", 0, "FILE", "read the login password", "conn-pass-file" },
	{ "connection", 'c', "KIND", "ssh or local" },
	{ "timeout", 'T', "SECONDS", "how long connecting may take" },
	{ "jump", 0, "[USER@]HOST[:PORT]", "reach the hosts through this one" },
	{ "wait", 0, "SECONDS", "keep trying this long until a login works" },
	{ "ssh-common-args", 0, "ARGS", "OpenSSH options, such as -o Name=value" },
	{ "ssh-extra-args", 0, "ARGS", "more of them" },
	{ "scp-extra-args", 0, "ARGS", NULL },
	{ "sftp-extra-args", 0, "ARGS", NULL },
	/* Vagrant passes the names with "sudo" if it finds no Python package of Ansible. */
	{ "become", 'b', NULL, "run tasks as another user", "sudo" },
	{ "become-user", 0, "USER", "that user (root)", "sudo-user" },
	{ "become-method", 0, "METHOD", "sudo, su or doas" },
	{ "ask-become-pass", 'K', NULL, "ask for the become password", "ask-sudo-pass" },
	{ "become-password-file", 0, "FILE", "read the become password", "become-pass-file" },
	{ "verbose", 'v', NULL, "show results; repeat it for more" },
	{ "stream", 0, NULL, "print the output of commands as it comes" },
	{ "output", 0, "FORMAT", "text, or json for one event on each line" },
	{ "junit", 0, "FILE", "also write the results there, as a JUnit report" },
	{ "profile", 0, NULL, "end with the slowest tasks" },
	{ "show-secrets", 0, NULL, "do not mask vault strings and secret parameters" },
	{ 0 },
};

const struct flag slice_flags[] = {
	{ "slice", 0, "I/N", "split the hosts into N slices, and play slice I (from 0)" },
	{ "allow-per-slice", 0, NULL, "let serial, run_once and the like apply within each slice" },
	{ 0 },
};

const struct flag listing_flags[] = {
	{ "list-hosts", 0, NULL, "only list each play's hosts" },
	{ "list-tasks", 0, NULL, "only list the tasks" },
	{ "list-tags", 0, NULL, "only list the tags" },
	{ 0 },
};

const struct flag remote_flags[] = {
	{ "remote", 0, "[USER@]HOST[:PORT]", "run prov itself on this bastion" },
	{ "remote-env", 0, "NAME", "pass this environment variable to it" },
	{ "remote-dir", 0, "DIR", "where it keeps its files there (~/.cache/prov)" },
	{ "remote-prov", 0, "PROGRAM", "use this prov there instead of uploading one" },
	{ 0 },
};

static void take_text(const struct value *given, const char *name, const char **setting)
{
	if (flag_text(given, name))
		*setting = flag_text(given, name);
}

static void take_switch(const struct value *given, const char *name, bool *setting)
{
	*setting = *setting || flag_count(given, name) > 0;
}

bool session_take_number(struct session *session, const struct value *given, const char *name,
                         int64_t least, int64_t *setting)
{
	const char *text = flag_text(given, name);

	return !text ||
	       (str_to_int(str_c(text), 10, setting) && *setting >= least &&
	        *setting <= INT_MAX / 1000) ||
	       error_of(&session->error, ERROR_USAGE, NO_LOC,
	                "--%s needs a number from %d up, not '%s'", name, (int)least, text);
}

static void take_tags(const struct value *given, const char *name, struct value *tags)
{
	LIST_EACH (list, map_get(given, name)) {
		struct str rest = list->string, tag;

		while (str_next_field(&rest, ',', &tag)) {
			if (!list_has_string(tags, str_trim(tag)))
				list_push(tags, value_string(str_trim(tag)));
		}
	}
}

static void take_settings(struct session *session, const struct value *given)
{
	struct config *config = &session->config;

	take_text(given, "user", &config->remote_user);
	take_text(given, "connection", &config->connection);
	take_text(given, "ssh-common-args", &config->ssh_common_args);
	take_text(given, "ssh-extra-args", &config->ssh_extra_args);
	take_text(given, "become-user", &config->become_user);
	take_text(given, "become-method", &config->become_method);
	take_text(given, "connection-password-file", &config->connection_password_file);
	take_text(given, "become-password-file", &config->become_password_file);
	take_text(given, "jump", &session->options.login.jump);
	take_text(given, "limit", &session->options.limit);
	take_text(given, "start-at-task", &session->options.start_at_task);
	take_switch(given, "become", &config->become);
	take_switch(given, "diff", &config->diff);
	take_switch(given, "ask-pass", &config->ask_pass);
	take_switch(given, "ask-become-pass", &config->become_ask_pass);
	take_switch(given, "force-handlers", &config->force_handlers);
	take_switch(given, "plan", &session->options.plan); /* no flag: `prov plan` adds it */
	/* "No changes" must not be the answer for hosts that were never read. */
	config->unparsed_is_failed = config->unparsed_is_failed || session->options.plan;
	take_switch(given, "check", &session->options.check);
	transport_forget_new_host_keys(session->options.check);
	take_switch(given, "step", &session->options.step);
	session->options.only_lists = listing_is_wanted(&session->flags);
	take_tags(given, "tags", config->run_tags);
	take_tags(given, "skip-tags", config->skip_tags);
	config->verbosity += flag_count(given, "verbose");
	if (flag_text(given, "private-key"))
		config->private_key_file =
			path_absolute(&session->arena, flag_text(given, "private-key"));
}

static bool start_report(struct session *session, const struct value *given)
{
	const struct config *config = &session->config;
	bool is_json;

	if (!flag_output_format(given, &is_json, &session->error))
		return false;
	session->report = (struct report_options){
		.json = is_json,
		.verbosity = (int)config->verbosity,
		.stream = flag_count(given, "stream") > 0,
		.profile = flag_count(given, "profile") > 0 || callbacks_ask_for_profile(),
		.show_secrets = flag_count(given, "show-secrets") > 0,
		.hide_skipped = !config->display_skipped_hosts,
		.hide_ok = !config->display_ok_hosts,
		.hide_deprecations = !config->deprecation_warnings,
		.force_color = config->force_color,
		.no_color = config->no_color,
		.result_style = { config->result_format == RESULT_YAML, config->result_is_pretty,
		                  (int)config->result_indentation },
	};
	report_start(&session->report);
	return true;
}

static struct value *parse_extra_vars(struct session *session, const struct value *given)
{
	struct error *error = &session->error;
	struct str text = given->string;

	if (str_take_prefix(&text, "@"))
		return document_load_vars(path_absolute(&session->arena, text.ptr), error);

	struct value *vars = str_has_prefix(text, "{") || str_has_prefix(text, "[")
	                             ? document_parse(text, NULL, error)
	                             : keyvalue_parse(given, NULL, error);
	const struct value *words = map_get(vars, RAW_PARAMS);

	if (vars && (vars->type != V_MAP || (words && map_len(vars) == 1))) {
		error_format(error, ERROR_USAGE, NO_LOC,
		             "-e takes NAME=VALUE, a mapping, or @FILE");
		value_release(vars);
		return NULL;
	}
	if (words) {
		warn_at(NO_LOC,
		        "-e ignores words that are not NAME=VALUE; quote a value that has spaces");
		map_remove(vars, STR(RAW_PARAMS));
	}
	if (!vars)
		error_prefix(error, "in -e");
	return vars;
}

static bool read_extra_vars(struct session *session, const struct value *given)
{
	struct value *maps = value_in(&session->arena, value_list());

	session->options.extra_vars = maps;
	LIST_EACH (text, map_get(given, "extra-vars")) {
		struct value *vars =
			text->string.len ? parse_extra_vars(session, text) : value_map();

		if (!vars)
			return false;
		list_push(maps, vars);
	}
	return true;
}

static bool read_number(struct str digits, unsigned *out)
{
	int64_t number;

	if (str_trim_left(digits, "0123456789").len || !str_to_int(digits, 10, &number) ||
	    number > MAX_SLICES)
		return false;
	*out = (unsigned)number;
	return true;
}

static bool take_slice(struct session *session, const struct value *given)
{
	const char *text = flag_text(given, "slice");
	struct slice slice = { .allows_per_slice = flag_count(given, "allow-per-slice") > 0 };
	struct str index, count;

	if (!text)
		return !slice.allows_per_slice || error_of(&session->error, ERROR_USAGE, NO_LOC,
		                                           "--allow-per-slice needs --slice");
	if (!str_split(str_c(text), '/', &index, &count) || !read_number(index, &slice.index) ||
	    !read_number(count, &slice.count) || slice.count == 0 || slice.index > slice.count) {
		error_format(&session->error, ERROR_USAGE, NO_LOC,
		             "--slice needs I/N, with N from 1 to %d and I from 0 to N, not '%s'",
		             MAX_SLICES, text);
		return error_hint(&session->error, "the three slices of 3 are 0/3, 1/3 and 2/3");
	}
	slice.index %= slice.count;
	session->options.slice = slice;
	return true;
}

struct command_line command_line_read(const struct value *given)
{
	return (struct command_line){
		.limit = flag_text(given, "limit"),
		.junit = flag_text(given, "junit"),
		.extra_vars = map_get(given, "extra-vars"),
		.has_inventory = flag_count(given, "inventory") > 0,
		.has_tags = flag_count(given, "tags") > 0,
		.has_forks = flag_count(given, "forks") > 0,
		.has_become_method = flag_count(given, "become-method") > 0,
		.has_become_user = flag_count(given, "become-user") > 0,
		.has_user = flag_count(given, "user") > 0,
		.has_private_key = flag_count(given, "private-key") > 0,
		.has_timeout = flag_count(given, "timeout") > 0,
		.has_wait = flag_count(given, "wait") > 0,
		.list_hosts = flag_count(given, "list-hosts") > 0,
		.list_tasks = flag_count(given, "list-tasks") > 0,
		.list_tags = flag_count(given, "list-tags") > 0,
		.syntax_check = flag_count(given, "syntax-check") > 0,
		.resume = flag_count(given, "resume") > 0,
		.forget_handlers = flag_count(given, "forget-handlers") > 0,
		.remote = flag_text(given, "remote"),
		.remote_dir = flag_text(given, "remote-dir"),
		.remote_prov = flag_text(given, "remote-prov"),
		.remote_env = map_get(given, "remote-env"),
	};
}

bool session_configure(struct session *session, const struct value *given)
{
	struct config *config = &session->config;
	int64_t wait = 0;

	*session = (struct session){ .flags = command_line_read(given) };
	if (!start_report(session, given) || !take_slice(session, given) ||
	    !project_configure(config, given, &session->error))
		return false;
	take_settings(session, given);
	if (!start_report(session, given) ||
	    !session_take_number(session, given, "forks", 1, &config->forks) ||
	    !session_take_number(session, given, "timeout", 0, &config->timeout) ||
	    !session_take_number(session, given, "wait", 0, &wait))
		return false;
	session->options.login.wait = (int)wait;
	if (flag_count(given, "scp-extra-args") || flag_count(given, "sftp-extra-args"))
		note_at(NO_LOC,
		        "prov uses neither scp nor sftp, so their arguments have no effect");
	return caller->read_passwords(&session->config, &session->arena,
	                              &session->options.login.password,
	                              &session->options.become_password, &session->error) &&
	       read_extra_vars(session, given);
}
