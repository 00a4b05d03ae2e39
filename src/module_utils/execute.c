#include "module_utils/execute.h"

#include "base/words.h"
#include "module_utils/tool.h"

#include <errno.h>
#include <inttypes.h>
#include <time.h>

#define MICROSECONDS 1000000

const struct param execute_params[] = {
	{ "cmd", P_STR, .help = "The command line. It may also be given in free form." },
	{ "argv", P_LIST, .help = "The program and its arguments, in place of a command line." },
	{ "chdir", P_PATH, .help = "The directory to run it in." },
	{ "creates", P_PATH, .help = "Do not run if anything matches this name or pattern." },
	{ "removes", P_PATH, .help = "Run only if something matches this name or pattern." },
	{ "stdin", P_STR, .help = "Text for its standard input." },
	{ "stdin_add_newline", P_BOOL, .fallback = "true",
	  .help = "End that text with a newline." },
	{ "strip_empty_ends", P_BOOL, .fallback = "true",
	  .help = "Drop the line ends that finish stdout and stderr." },
	{ 0 }
};

const struct returned execute_returns[] = {
	{ "cmd", "What was run." },
	{ "rc", "Its exit status; negative if a signal ended it." },
	{ "stdout", "Its standard output; also as stdout_lines." },
	{ "stderr", "Its standard error; also as stderr_lines." },
	{ "start", "When it was sent, on the controller's clock." },
	{ "end", "When its reply came." },
	{ "delta", "The time in between." },
	{ 0 }
};

static bool prepare_shell(struct call *call, struct command *command)
{
	const struct value *words = arg(call, "argv");
	const char *shell = arg_filled(call, "executable");
	const char *usual = call->target->shell ? call->target->shell : "/bin/sh";
	struct value *argv = ARGV(call, shell ? shell : usual, "-c");

	result_set(call, "cmd", value_retain(words ? words : arg(call, "cmd")));
	list_push(argv, words ? value_cstring(argv_line(call->arena, words))
	                      : value_retain(arg(call, "cmd")));
	command->argv = argv;
	return true;
}

static bool prepare_program(struct call *call, struct command *command)
{
	const struct value *words = arg(call, "argv");
	struct value *argv = value_in(call->arena, value_list());

	if (arg(call, "executable"))
		result_warn(call,
		            "executable is no longer supported by command, which uses no shell: %s "
		            "has no effect",
		            arg_c(call, "executable"));
	if (!words)
		words = value_in(call->arena,
		                 words_split(arg_str(call, "cmd"), false, call->error));
	if (!words)
		return error_place(call->error, arg_loc(call, "cmd"));
	result_set(call, "cmd", value_retain(words));
	LIST_EACH (word, words) {
		const char *text = value_c(word), *expanded = text;

		if (text && arg_bool(call, "expand_argument_vars"))
			expanded = target_expand(call->target, text, call->error);
		if (text && !expanded)
			return false;
		if (text)
			list_push(argv,
			          expanded == text ? value_retain(word) : value_cstring(expanded));
	}
	command->argv = argv;
	return true;
}

bool execute_prepare(struct call *call, struct command *command)
{
	struct buf *input = arena_buf(call->arena);

	if (str_trim(arg_str(call, "cmd")).len == 0 && list_len(arg(call, "argv")) == 0)
		return call_fail(call, "no command given");
	buf_add(input, arg_str(call, "stdin"));
	if (input->len > 0 && arg_bool(call, "stdin_add_newline"))
		buf_add_char(input, '\n');
	*command = (struct command){ .directory = arg_filled(call, "chdir"),
		                     .input = buf_str(input),
		                     .live = true,
		                     .creates = arg_filled(call, "creates"),
		                     .removes = arg_filled(call, "removes"),
		                     .dry_run = call->check };
	if (str_is(str_c(call->module->name), "shell"))
		return prepare_shell(call, command);
	return prepare_program(call, command);
}

static bool report_guard(struct call *call, const char *path, const char *state)
{
	result_set(call, "stdout", value_printf("skipped, since %s %s", path, state));
	result_set(call, "msg",
	           value_printf("%s not run command since '%s' %s", call->check ? "Would" : "Did",
	                        path, state));
	return true;
}

bool execute_report_unstarted(struct call *call, const struct command *command, enum launch launch)
{
	const char *program = value_c(list_at(command->argv, 0));

	result_int(call, "rc", 0);
	result_text(call, "stdout", "");
	result_text(call, "stderr", "");
	if (launch == LAUNCH_NO_PROGRAM || launch == LAUNCH_NOT_EXECUTABLE) {
		result_text(call, "cmd", argv_line(call->arena, command->argv));
		result_int(call, "rc", launch == LAUNCH_NO_PROGRAM ? ENOENT : EACCES);
		return call_fail(call, "cannot run '%s': %s", program,
		                 launch == LAUNCH_NO_PROGRAM ? "No such file or directory"
		                                             : "Permission denied");
	}
	result_set(call, "start", value_null());
	result_set(call, "end", value_null());
	result_set(call, "delta", value_null());
	if (launch == LAUNCH_NO_DIRECTORY) {
		result_set(call, "rc", value_null());
		return call_fail_arg(
			call, "chdir",
			"Unable to change directory before execution: '%s' is missing, "
			"or may not be entered",
			command->directory);
	}
	if (launch == LAUNCH_CREATED)
		return report_guard(call, command->creates, "exists");
	if (launch == LAUNCH_REMOVED)
		return report_guard(call, command->removes, "does not exist");
	call->was_not_run = true;
	result_text(call, "msg", "Command would have run if not in check mode");
	if (command->creates || command->removes)
		result_changed(call);
	else
		result_bool(call, "skipped", true);
	return true;
}

bool execute_report(struct call *call, const struct reply *reply, bool strip_empty_ends)
{
	static const char reason[] = "non-zero return code";
	const char *ends = strip_empty_ends ? "\r\n" : "";

	result_changed(call);
	result_int(call, "rc", reply->status);
	result_str(call, "stdout", str_trim_right(reply->out, ends));
	result_str(call, "stderr", str_trim_right(reply->err, ends));
	if (reply->status == 0)
		return true;
	result_text(call, "msg", reason);
	return call_fail(call, "%s", reason);
}

static struct value *moment_text(int64_t microseconds)
{
	time_t seconds = (time_t)(microseconds / MICROSECONDS);
	struct tm fields = { 0 };
	char text[64];

	localtime_r(&seconds, &fields);
	strftime(text, sizeof(text), "%Y-%m-%d %H:%M:%S", &fields);
	return value_printf("%s.%06" PRId64, text, microseconds % MICROSECONDS);
}

void execute_report_times(struct call *call, int64_t start, int64_t end)
{
	int64_t length = end > start ? end - start : 0, seconds = length / MICROSECONDS;

	result_set(call, "start", moment_text(start));
	result_set(call, "end", moment_text(end));
	result_set(call, "delta",
	           value_printf("%" PRId64 ":%02" PRId64 ":%02" PRId64 ".%06" PRId64,
	                        seconds / 3600, seconds / 60 % 60, seconds % 60,
	                        length % MICROSECONDS));
	result_text(call, "msg", "");
}

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return (int64_t)time.tv_sec * MICROSECONDS + time.tv_nsec / 1000;
}

bool execute(struct call *call)
{
	struct command command;
	struct reply reply;
	int64_t start;

	/* Logging in is no part of the command's time. */
	if (!execute_prepare(call, &command) || !target_identity(call->target, call->error))
		return false;
	start = now();
	if (!target_run(call->target, &command, &reply, call->error))
		return false;
	if (reply.launch != LAUNCH_RAN)
		return execute_report_unstarted(call, &command, reply.launch);
	execute_report_times(call, start, now());
	return execute_report(call, &reply, arg_bool(call, "strip_empty_ends"));
}
