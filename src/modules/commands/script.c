#include "base/file.h"
#include "base/path.h"
#include "base/vault.h"
#include "base/words.h"
#include "module_utils/execute.h"
#include "module_utils/files/source.h"
#include "module_utils/upload.h"

#include <ctype.h>

/* Past this a script, such as an installer with its archive, is read as it is sent. */
#define HELD_BYTES ((size_t)128 << 10)

static const struct param params[] = {
	{ "cmd", P_STR,
	  .help = "A file on the controller, then its arguments, which the host's shell reads." },
	{ "chdir", P_STR, .help = "The directory to run it in, as an absolute path." },
	{ "creates", P_PATH, .help = "Skip the task if this file exists." },
	{ "removes", P_PATH, .help = "Skip the task unless this file exists." },
	{ "executable", P_STR, .help = "The interpreter, with its options." },
	{ "decrypt", P_BOOL, .fallback = "true", .help = "Decrypt a script that is in a vault." },
	{ 0 }
};

static const struct returned returns[] = {
	{ "rc", "The exit status." },
	{ "stdout", "The standard output, with its last line end; also as stdout_lines." },
	{ "stderr", "The standard error; also as stderr_lines." },
	{ 0 }
};

static size_t first_word_length(struct str line)
{
	char quote = '\0';
	size_t at;

	for (at = 0; at < line.len && (quote || !isspace((unsigned char)line.ptr[at])); at++) {
		char c = line.ptr[at];

		if (c == '\\' && quote != '\'')
			at++;
		else if (c == quote)
			quote = '\0';
		else if (!quote && (c == '\'' || c == '"'))
			quote = c;
	}
	return at;
}

static bool read_start(struct call *call, const char *path, struct upload *upload)
{
	struct buf *start = arena_buf(call->arena);
	struct source source;

	if (!source_of_file(call, path, false, &source) ||
	    !source_payload(call, &source, &upload->rest) ||
	    !payload_read(&upload->rest, source.size < HELD_BYTES ? source.size : HELD_BYTES, start,
	                  call->error))
		return false;
	upload->name = path_basename(path);
	upload->program = buf_str(start);
	upload->rest.size -= start->len;
	return true;
}

static bool decrypt(struct call *call, const char *path, struct upload *upload)
{
	struct buf *vault = arena_buf(call->arena), *plain = arena_buf(call->arena);

	if (!file_read(path, vault, call->error))
		return false;
	if (!vault_decrypt(buf_str(vault), plain, call->error))
		return error_prefix(call->error, "%s", path);
	upload->program = buf_str(plain);
	upload->rest.size = 0;
	return true;
}

static bool read_script(struct call *call, struct str word, struct upload *upload)
{
	const struct value *words = value_in(call->arena, words_split(word, false, call->error));
	const char *path;

	if (!words)
		return false;
	if (list_len(words) == 0)
		return call_fail(call, "no script given");
	path = path_search(call->arena, call->search_path, "files", value_c(list_at(words, 0)),
	                   call->error);
	if (!path || !read_start(call, path, upload))
		return false;
	return !arg_bool(call, "decrypt") || !vault_is_encrypted(upload->program) ||
	       decrypt(call, path, upload);
}

/* The guards are relative to the login's directory, so the script's own shell does the cd. */
static const char *compose_line(struct call *call, struct str arguments)
{
	struct buf *line = arena_buf(call->arena);

	if (arg_str(call, "chdir").len > 0)
		buf_printf(line, "cd %s && ", words_quoted(call->arena, arg_c(call, "chdir")));
	buf_printf(line, "%.*s " UPLOADED_PROGRAM "%.*s", STR_FMT(arg_str(call, "executable")),
	           STR_FMT(arguments));
	return buf_c(line);
}

static bool report(struct call *call, const struct command *command, const struct reply *reply)
{
	if (reply->launch == LAUNCH_CREATED)
		return result_skip(call, "%s exists, matching creates option", command->creates);
	if (reply->launch == LAUNCH_REMOVED)
		return result_skip(call, "%s does not exist, matching removes option",
		                   command->removes);
	if (reply->launch != LAUNCH_WOULD_RUN)
		return execute_report(call, reply, false);
	if (!command->creates && !command->removes)
		return result_not_run(call, "Check mode is not supported for this task.");
	call->was_not_run = true;
	result_changed(call);
	return true;
}

/* The host's own message for this, "not found", names a file that is plainly there. */
static void explain_line_ends(struct call *call, struct str program)
{
	struct str first, rest;

	str_split(program, '\n', &first, &rest);
	if (str_has_prefix(first, "#!") && str_has_suffix(first, "\r"))
		error_hint(call->error, "the script has Windows (CRLF) line ends: save it with LF");
	else if (str_skip_bom(program).len != program.len)
		error_hint(call->error,
		           "the script starts with a byte order mark: save it without");
}

static bool run(struct call *call)
{
	struct str line = str_trim(arg_str(call, "cmd")), directory = arg_str(call, "chdir");
	size_t name_length = first_word_length(line);
	struct upload upload = { .line = compose_line(call, str_from(line, name_length)) };
	struct command command;
	struct reply reply;
	struct error unread;
	bool found;

	if (directory.len > 0 && directory.ptr[0] != '/')
		return call_fail_arg(call, "chdir", "chdir must be an absolute path, not '%s'",
		                     directory.ptr);
	/* A script that is held back need not exist. */
	found = read_script(call, str_slice(line, 0, name_length), &upload);
	if (!found) {
		error_place(call->error, arg_loc(call, "cmd"));
		unread = *call->error;
	}
	command = upload_command(call, &upload);
	command.creates = arg_filled(call, "creates");
	command.removes = arg_filled(call, "removes");
	command.literal_guards = command.live = true;
	command.dry_run = call->check || !found;
	if (!target_run(call->target, &command, &reply, call->error))
		return false;
	if (!found && reply.launch == LAUNCH_WOULD_RUN) {
		*call->error = unread;
		return false;
	}
	if (report(call, &command, &reply))
		return true;
	explain_line_ends(call, upload.program);
	return false;
}

const struct module module_script = {
	.name = "script",
	.summary = "Send a script from the controller to the host, and run it there.",
	.notes = "It gets no terminal, so its lines end in LF and its two streams stay apart.",
	.example = "- script: install.sh --prefix /opt/app\n"
		   "  args:\n"
		   "    creates: /opt/app/bin/app\n",
	.params = params,
	.free_form = "cmd",
	.one_of = "cmd",
	.returns = returns,
	.flags = MODULE_ASKS_AHEAD | MODULE_COMMAND_LINE,
	.run = run,
};
