#include "runner/outputs.h"

#include "base/caller.h"
#include "base/file.h"
#include "base/path.h"
#include "base/secret.h"
#include "base/warning.h"
#include "python/callbacks.h"
#include "remote/remote.h"
#include "remote/result_files.h"

#include <time.h>

#define JUNIT_OF_FLAG "junit"
#define JUNIT_OF_CALLBACK "junit callback"

/* It outlasts the session. */
static struct {
	struct arena arena;
	bool has_junit_flag, has_junit_callback, has_retry_files;
} outputs;

static const char *keep(const char *text)
{
	return text ? arena_dup(&outputs.arena, str_c(text)) : NULL;
}

static const char *retry_name(size_t playbook)
{
	return arena_printf(&outputs.arena, "retry %zu", playbook);
}

/* A playbook from standard input or a variable has no name, and lies in the current directory. */
static const char *playbook_path(const struct value *name)
{
	const char *path = path_absolute(&outputs.arena, value_c(name));

	return file_is_regular(path) ? path : path_absolute(&outputs.arena, "playbook");
}

static const char *stem_of(const char *path)
{
	struct str name = str_c(path_basename(path)), stem, ending;

	return arena_dup(&outputs.arena, str_split_last(name, '.', &stem, &ending) ? stem : name);
}

static void open_log(const struct session *session)
{
	const char *path = session->config.log_path;
	struct error error;

	if (!path || remote_is_on_bastion() || str_is(str_c(path), "/dev/null"))
		return;
	if (session->report.show_secrets)
		warn_at(NO_LOC, "under --show-secrets, nothing is written to the log %s", path);
	else if (!report_open_log(path, caller->user(&outputs.arena), &error))
		warn_error(&error);
}

static void start_junit(const struct session *session, const char *name)
{
	const struct config *config = &session->config;
	const char *root = config->junit_relative_path;
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	if (outputs.has_junit_callback)
		result_file_declare(JUNIT_OF_CALLBACK,
		                    arena_printf(&outputs.arena, "%s/%s-%lld.%06ld.xml",
		                                 config->junit_directory, name,
		                                 (long long)now.tv_sec, now.tv_nsec / 1000));
	report_start_junit(&(struct junit_options){
		.name = name,
		.relative_to = root ? keep(path_on_caller(root)) : NULL,
		.out_of_tree = keep(config->junit_out_of_tree),
		.prefix = keep(config->junit_prefix),
		.class_is_file = config->junit_task_class,
		.fail_on_change = config->junit_fail_on_change,
		.fail_on_ignore = config->junit_fail_on_ignore,
		.omits_setup = !config->junit_includes_setup,
	});
}

/* Slices may share a directory, so each has a file of its own. */
static void declare_retry_files(const struct session *session, const struct value *playbooks)
{
	struct arena *arena = &outputs.arena;
	const struct slice *slice = &session->options.slice;
	const char *directory = session->config.retry_files_save_path;
	const char *part = slice->count ? arena_printf(arena, ".%u", slice->index) : "";

	LIST_EACH (name, playbooks) {
		const char *path = playbook_path(name);

		result_file_declare(
			retry_name(name_index),
			path_join(arena, directory ? directory : path_dirname(arena, path),
		                  arena_printf(arena, "%s%s.retry", stem_of(path), part)));
	}
}

/* In `--junit site.yml`, the report's name was forgotten. */
static bool clear_old_report(const char *path, struct error *error)
{
	struct buf *text = arena_buf(&outputs.arena);
	struct error ignored;

	if (!file_is_regular(path) || !file_read(path, text, &ignored) || text->len == 0)
		return true;
	if (!str_contains(buf_str(text), "<testsuite"))
		return error_of(error, ERROR_USAGE, NO_LOC,
		                "--junit would overwrite %s, which is no JUnit report", path);
	return file_replace(path, STR(""), 0600, error);
}

bool outputs_expect_junit(const char *path, struct error *error)
{
	if (!remote_is_on_bastion() && !clear_old_report(path, error))
		return false;
	outputs.has_junit_flag = true;
	result_file_declare(JUNIT_OF_FLAG, path_absolute(&outputs.arena, path));
	report_start_junit(&(struct junit_options){ .name = "prov" });
	return true;
}

void outputs_start(struct session *session, const struct value *playbooks)
{
	const struct command_line *flags = &session->flags;
	bool plays = playbooks && !session->options.only_lists && !flags->syntax_check;

	open_log(session);
	outputs.has_junit_callback = plays && callbacks_ask_for_junit();
	outputs.has_retry_files =
		plays && session->config.retry_files_enabled && !session->options.plan;
	if (outputs.has_junit_flag || outputs.has_junit_callback)
		start_junit(session,
		            playbooks ? stem_of(playbook_path(list_at(playbooks, 0))) : "run");
	if (outputs.has_retry_files)
		declare_retry_files(session, playbooks);
}

/* The mask in place of a name would be a pattern, which matches other hosts. */
static void add_host_name(struct buf *text, const char *name)
{
	struct buf masked = { 0 };

	secret_mask(&masked, str_c(name));
	if (str_is(buf_str(&masked), name))
		buf_printf(text, "%s\n", name);
	else
		warn_at(NO_LOC, "the retry file lacks a host whose name holds a secret");
	buf_free(&masked);
}

void outputs_save_retry_file(struct session *session, size_t playbook)
{
	struct vec *names = arena_vec(&session->arena);
	struct buf *text = arena_buf(&session->arena), *path = arena_buf(&session->arena);
	struct error error;

	if (!outputs.has_retry_files)
		return;
	run_failed_hosts(session->run, names);
	vec_sort_strings(names);
	VEC_EACH (const char, name, names)
		add_host_name(text, name);
	if (text->len == 0)
		return;
	if (caller->save_result_file(retry_name(playbook), buf_str(text), path, &error)) {
		report_retry_file(buf_c(path));
	} else {
		error_prefix(&error, "there is no retry file");
		warn_error(&error);
	}
}

/* A bastion that played the run has already sent its own. */
static bool save_junit(const char *name, struct str text, struct error *error)
{
	return result_file_was_asked_for(name) ||
	       caller->save_result_file(name, text, arena_buf(&outputs.arena), error) ||
	       error_prefix(error, "there is no JUnit report");
}

enum exit_status outputs_finish(enum exit_status status)
{
	struct buf *xml = arena_buf(&outputs.arena);
	struct error error;

	if (outputs.has_junit_flag || outputs.has_junit_callback)
		report_finish_junit(xml, (int)status);
	if (outputs.has_junit_callback && !save_junit(JUNIT_OF_CALLBACK, buf_str(xml), &error))
		warn_error(&error);
	if (outputs.has_junit_flag && !save_junit(JUNIT_OF_FLAG, buf_str(xml), &error)) {
		report_error(&error);
		status = status == EXIT_OK ? EXIT_ERROR : status;
	}
	if (!report_close_log(&error))
		warn_error(&error);
	result_files_forget();
	arena_free(&outputs.arena);
	return status;
}
