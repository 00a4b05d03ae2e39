#include "base/path.h"
#include "base/words.h"
#include "modules/packages/manager.h"
#include "modules/packages/pip.sh.h"
#include "modules/packages/pip_requirement.h"
#include "target/simulation.h"

#define STATE_CHOICES "absent,forcereinstall,latest,present"
enum state { STATE_ABSENT, STATE_FORCEREINSTALL, STATE_LATEST, STATE_PRESENT };

static enum state wanted_state(const struct call *call)
{
	return (enum state)arg_choice(call, "state", STATE_CHOICES);
}

static const struct param params[] = {
	{ "name", P_LIST,
	  .help = "Requirements such as `requests>=2,<3`, paths on the host, or URLs." },
	{ "version", P_STR, .help = "The version of the one package in `name`." },
	{ "requirements", P_STR, .help = "A requirements file on the host." },
	{ "state", P_STR, .choices = STATE_CHOICES, .fallback = "present",
	  .help = "`forcereinstall` installs them anew on every run." },
	{ "virtualenv", P_PATH,
	  .help = "A virtual environment to use. It is made if it is missing." },
	{ "virtualenv_command", P_PATH, .fallback = "virtualenv",
	  .help = "What makes it, such as `python3 -m venv`." },
	{ "virtualenv_python", P_STR, .help = "The Python for `virtualenv` to make it with." },
	{ "virtualenv_site_packages", P_BOOL, .fallback = "false",
	  .help = "Let a new environment see the system's packages." },
	{ "executable", P_PATH, .help = "The pip to run, in place of that of the host's Python." },
	{ "extra_args", P_STR, .help = "Further arguments for pip." },
	{ "editable", P_BOOL, .fallback = "false",
	  .help = "Install links to the sources, not copies." },
	{ "break_system_packages", P_BOOL, .fallback = "false",
	  .help = "Change a Python that the system's package manager owns." },
	{ "chdir", P_PATH, .help = "The directory to run pip in." },
	{ "umask", P_STR, .help = "The umask to run it with, in octal." },
	{ 0 }
};

static const struct returned returns[] = { { "cmd", "The command that ran." },
	                                   { "name", "As given." },
	                                   { "version", "As given." },
	                                   { "state", "As given." },
	                                   { "requirements", "As given." },
	                                   { "virtualenv", "As given." },
	                                   { "stdout", "What pip printed." },
	                                   { "stderr", "Its complaints." },
	                                   { 0 } };

struct pip_task {
	struct call *call;
	const char *virtualenv; /* or NULL */
	struct value *pip;      /* the words that run it */
	struct value *names;
	struct buf *out, *err;
};

/* Runs in the task's directory, with its umask, and with the environment's programs first. */
static struct command command_for(const struct pip_task *task, const struct value *words)
{
	struct call *call = task->call;
	struct value *argv = SCRIPT_ARGV(call, pip_run, arg_c(call, "umask"), task->virtualenv);
	struct value *environment = value_in(call->arena, value_map());

	if (arg_bool(call, "break_system_packages"))
		map_set(environment, "PIP_BREAK_SYSTEM_PACKAGES", value_cstring("1"));
	list_extend(argv, words);
	return (struct command){ argv, arg_c(call, "chdir"), environment, .live = !call->check,
		                 .literal_guards = true };
}

static bool judge(const struct pip_task *task, const struct value *words, const struct reply *reply)
{
	if (str_contains(reply->err, "No module named pip") && reply->status != 0)
		return tool_missing(task->call, "pip3");
	if (reply->status == STATUS_NOT_FOUND)
		return tool_missing(task->call, value_c(list_at(words, 0)));
	return reply->status == 0 || tool_fail(task->call, words, reply);
}

static bool make_virtualenv(const struct pip_task *task)
{
	struct call *call = task->call;
	struct value *words = value_in(
		call->arena, words_split(arg_str(call, "virtualenv_command"), false, call->error));
	struct reply reply;

	if (!words)
		return error_place(call->error, arg_loc(call, "virtualenv_command"));
	if (arg(call, "virtualenv_python") &&
	    (list_has_string(words, STR("venv")) ||
	     str_has_suffix(value_str(list_at(words, 0)), "pyvenv")))
		return call_fail_arg(call, "virtualenv_python",
		                     "virtualenv_python should not be used when using the venv "
		                     "module or pyvenv as virtualenv_command");
	ARGV_ADD(words,
	         arg_bool(call, "virtualenv_site_packages") ? "--system-site-packages" : NULL);
	argv_option(words, "-p", arg_c(call, "virtualenv_python"));

	struct command command = command_for(task, ARGV_ADD(words, task->virtualenv));

	if (!tool_try(call, &command, &reply) || !judge(task, words, &reply))
		return false;
	buf_add(task->out, reply.out);
	buf_add(task->err, reply.err);
	return true;
}

/* A missing environment is made first. Check mode leaves it, and gives LAUNCH_REMOVED. */
static bool run_pip(const struct pip_task *task, const struct value *words, enum effect effect,
                    struct reply *reply)
{
	struct call *call = task->call;
	struct command command = command_for(task, words);

	command.effect = effect;
	command.live &= effect == EFFECT_WRITES;
	if (task->virtualenv)
		command.removes = path_join(call->arena, task->virtualenv, "bin/activate");
	if (!tool_try(call, &command, reply))
		return false;
	if (reply->launch == LAUNCH_REMOVED) {
		command.removes = NULL;
		if (!call->check && (!make_virtualenv(task) || !tool_try(call, &command, reply)))
			return false;
		result_changed(call);
	}
	return judge(task, words, reply);
}

static bool freeze(const struct pip_task *task, struct str *frozen)
{
	struct value *words = value_in(task->call->arena, value_copy(task->pip));
	struct reply reply;

	if (!run_pip(task, ARGV_ADD(words, "list", "--format=freeze"), EFFECT_READS, &reply))
		return false;
	*frozen = reply.out;
	return true;
}

static bool find_pip(struct pip_task *task)
{
	struct call *call = task->call;
	const struct value *python = NULL;

	task->virtualenv = arg_filled(call, "virtualenv");
	if (task->virtualenv) {
		if (arg(call, "chdir"))
			task->virtualenv =
				path_join(call->arena, arg_c(call, "chdir"), task->virtualenv);
		task->virtualenv = target_absolute(call->target, task->virtualenv, call->error);
		if (!task->virtualenv)
			return false;
		task->pip = ARGV(call, path_join(call->arena, task->virtualenv, "bin/pip3"));
	} else if (arg_str(call, "executable").len > 0) {
		task->pip = ARGV(call, arg_c(call, "executable"));
	} else {
		if (!call->controller->variable(call, "ansible_python_interpreter", &python))
			return false;

		bool is_path = str_has_prefix(value_str(python), "/") &&
		               !str_contains(value_str(python), " ");

		task->pip = ARGV(call, is_path ? value_c(python) : "python3", "-m", "pip");
	}
	return true;
}

static bool read_names(struct pip_task *task)
{
	struct call *call = task->call;
	struct str version = str_trim(arg_str(call, "version"));

	task->names = requirements_from(call->arena, manager_list_arg(call, "name"));
	if (version.len == 0 || list_len(task->names) == 0)
		return true;
	if (wanted_state(call) == STATE_LATEST)
		return call_fail_arg(call, "version", "version is incompatible with state=latest");
	if (list_len(task->names) > 1)
		return call_fail_arg(call, "version",
		                     "'version' argument is ambiguous when installing multiple "
		                     "package distributions: put each version in 'name'");
	if (requirement_has_version(value_str(list_at(task->names, 0))))
		return call_fail_arg(call, "version",
		                     "The 'version' argument conflicts with the version in 'name'");
	task->names = ARGV(
		call, arena_printf(call->arena, "%s%s%.*s", value_c(list_at(task->names, 0)),
	                           requirement_has_version(version) ? "" : "==", STR_FMT(version)));
	return true;
}

static struct value *pip_words(const struct pip_task *task)
{
	struct call *call = task->call;
	struct value *words = value_in(call->arena, value_copy(task->pip));
	struct value *extra =
		value_in(call->arena, words_split(arg_str(call, "extra_args"), false, call->error));
	bool editable = arg_bool(call, "editable") && !list_has_string(extra, STR("-e")),
	     ended = false;

	if (!extra) {
		error_place(call->error, arg_loc(call, "extra_args"));
		return NULL;
	}
	if (wanted_state(call) == STATE_ABSENT)
		ARGV_ADD(words, "uninstall", "-y");
	else
		ARGV_ADD(words, "install", wanted_state(call) == STATE_PRESENT ? NULL : "-U",
		         wanted_state(call) == STATE_FORCEREINSTALL ? "--force-reinstall" : NULL);
	list_extend(words, extra);
	argv_option(words, "-r", arg_c(call, "requirements"));
	LIST_EACH (name, task->names) {
		if (editable && wanted_state(call) != STATE_ABSENT) {
			ARGV_ADD(words, "-e");
		} else if (!ended && str_has_prefix(value_str(name), "-")) {
			ARGV_ADD(words, "--");
			ended = true;
		}
		list_push(words, value_retain(name));
	}
	return words;
}

/* pip installs from a location anew each time, so there the list of packages decides. */
static bool has_locations(const struct pip_task *task)
{
	LIST_EACH (name, task->names)
		if (requirement_is_location(value_str(name)))
			return true;
	return arg(task->call, "requirements") != NULL;
}

static bool predict(const struct pip_task *task)
{
	struct call *call = task->call;
	bool absent = wanted_state(call) == STATE_ABSENT;
	struct str frozen;

	if (has_locations(task) || arg_str(call, "extra_args").len > 0 ||
	    !(absent || wanted_state(call) == STATE_PRESENT)) {
		if (call->target->simulation && wanted_state(call) != STATE_FORCEREINSTALL)
			simulation_doubt(call->target->simulation, DOUBT_ALWAYS,
			                 "only running pip tells whether it changes anything");
		result_changed(call);
		return true;
	}
	if (!freeze(task, &frozen))
		return false;
	LIST_EACH (name, task->names)
		if (requirement_is_met(value_str(name), frozen, absent) == absent)
			result_changed(call);
	buf_add(task->out, frozen);
	return true;
}

static bool apply(const struct pip_task *task, const struct value *words)
{
	struct call *call = task->call;
	bool by_list = has_locations(task);
	struct str before, after;
	struct reply reply;

	if ((by_list && !freeze(task, &before)) || !run_pip(task, words, EFFECT_WRITES, &reply) ||
	    (by_list && !freeze(task, &after)))
		return false;
	buf_add(task->out, reply.out);
	buf_add(task->err, reply.err);
	if (by_list ? !str_eq(before, after)
	            : str_contains(reply.out, "Successfully installed") ||
	                      str_contains(reply.out, "Successfully uninstalled"))
		result_changed(call);
	return true;
}

static bool run(struct call *call)
{
	struct pip_task task = { call, .out = arena_buf(call->arena),
		                 .err = arena_buf(call->arena) };
	struct value *words;

	if (arg(call, "umask") &&
	    (!*arg_c(call, "umask") || str_trim_left(arg_str(call, "umask"), "01234567").len > 0))
		return call_fail_arg(call, "umask", "umask must be an octal integer");
	if (!read_names(&task) || !find_pip(&task) || !(words = pip_words(&task)))
		return false;
	if (list_len(task.names) == 0 && !arg(call, "requirements")) {
		struct str frozen;

		result_warn(call, "No valid name or requirements file found.");
		return !task.virtualenv || freeze(&task, &frozen);
	}
	if (!(call->check ? predict(&task) : apply(&task, words)))
		return false;
	result_set(call, "cmd", value_retain(words));
	result_echo(call, "name,version,state,requirements,virtualenv");
	manager_report_output(
		call, &(struct reply){ .out = buf_str(task.out), .err = buf_str(task.err) });
	return true;
}

const struct module module_pip = {
	.name = "pip",
	.summary = "Install and remove Python packages, also in a virtual environment.",
	.notes =
		"Without `executable` or `virtualenv` it uses the pip of "
		"`ansible_python_interpreter`, or of python3. Without `chdir` it runs in the "
		"login's directory, not in /tmp, where anyone can write. As in Ansible, check mode "
		"reports a change whenever only pip could tell: for `latest`, `requirements`, "
		"`extra_args`, paths and URLs.",
	.example = "- pip:\n"
		   "    name: [\"requests>=2,<3\"]\n"
		   "    virtualenv: /opt/app\n"
		   "    virtualenv_command: python3 -m venv\n",
	.params = params,
	.exclusive = "name,requirements;executable,virtualenv",
	.one_of = "name,requirements",
	.returns = returns,
	.flags = MODULE_ASKS_AHEAD,
	.variables = "ansible_python_interpreter",
	.run = run,
};
