/* The prov on the bastion, from its greeting to the removal of its directory. */
#include "remote/remote.h"

#include "base/file.h"
#include "base/path.h"
#include "base/secret.h"
#include "base/vault.h"
#include "base/warning.h"
#include "remote/bastion/mirror.h"
#include "remote/bastion/remote_caller.h"
#include "remote/bastion/supervisor.h"
#include "remote/bastion/workspace.h"
#include "remote/bundle.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define STATUS_INTERRUPTED 99

/* It lasts as long as the process. */
static struct {
	struct arena arena;
	char **command_line;
	struct vec words, roots;
	struct caller_details caller;
	bool is_on_bastion;
	const char *home, *current_directory, *config_file; /* the caller's */
	struct str handover;
	struct mirror mirror;
	struct run_process child;
} run;

bool remote_is_on_bastion(void)
{
	return run.is_on_bastion;
}

struct str remote_handover(void)
{
	return run.handover;
}

char **remote_command_line(void)
{
	return run.command_line;
}

static const char *keep(struct str field)
{
	return arena_dup(&run.arena, field);
}

static const char *keep_if_set(struct str field)
{
	return field.len ? keep(field) : NULL;
}

static bool apply_message(const struct message *message, struct error *error)
{
	const struct str *fields = message->fields;

	switch (message->kind) {
	case MESSAGE_CALLER:
		run.caller.user = keep(fields[0]);
		run.home = keep(fields[1]);
		run.caller.agent = keep_if_set(fields[2]);
		run.current_directory = keep(fields[3]);
		run.config_file = keep_if_set(fields[4]);
		break;
	case MESSAGE_STREAMS:
		run.caller.has_terminal = message_number(message, 0);
		run.child.columns = (unsigned short)message_number(message, 1);
		run.child.has_one_output = message_number(message, 2);
		break;
	case MESSAGE_PASSWORDS:
		run.caller.password = keep_if_set(fields[0]);
		run.caller.become_password = keep_if_set(fields[1]);
		secret_add(fields[0]);
		secret_add(fields[1]);
		break;
	case MESSAGE_HANDOVER:
		run.handover = (struct str){ keep(fields[0]), fields[0].len };
		break;
	case MESSAGE_ARGUMENT:
		vec_push(&run.words, keep(fields[0]));
		break;
	case MESSAGE_VARIABLE:
		setenv(fields[0].ptr, fields[1].ptr, 1);
		break;
	case MESSAGE_KEPT_VARIABLE:
		table_put(&run.caller.kept_variables, fields[0], &run.caller);
		break;
	case MESSAGE_VAULT:
		vault_add_password(fields[0].ptr, fields[1]);
		break;
	case MESSAGE_HOP:
		vec_push(&run.caller.hops, keep(fields[0]));
		break;
	case MESSAGE_SSH_FILE:
	case MESSAGE_INVENTORY:
		remote_caller_keep(message);
		break;
	case MESSAGE_SHIPPED_ROLES:
		installation_use_roles(keep_if_set(fields[0]));
		break;
	case MESSAGE_RECORD_STATE:
		run.caller.record_state = (enum record_state)message_number(message, 0);
		break;
	case MESSAGE_ROOT:
		vec_push(&run.roots, keep(fields[0]));
		break;
	case MESSAGE_DIRECTORY:
	case MESSAGE_LINK:
	case MESSAGE_FILE:
		return mirror_receive(&run.mirror, message, STDIN_FILENO, error);
	case MESSAGE_START:
		run.child.silence_seconds = message_number(message, 0);
		break;
	case MESSAGE_STOP:
		return error_cancelled(error);
	default:
		break;
	}
	return true;
}

/* The caller alone says how the run is set up. */
static void forget_own_settings(void)
{
	struct vec *names = arena_vec(&run.arena);
	struct str name, value;

	for (char **entry = environ; *entry; entry++) {
		if (str_split(str_c(*entry), '=', &name, &value) &&
		    (str_has_prefix(name, "ANSIBLE_") || str_has_prefix(name, "JUNIT_") ||
		     str_in_words(name, "PROV_ASK_AHEAD,PROV_EXECUTOR")))
			vec_push(names, keep(name));
	}
	VEC_EACH (const char, each, names)
		unsetenv(each);
}

static bool receive_run(struct error *error)
{
	struct buf storage = { 0 };
	struct message message = { MESSAGE_PING };
	bool ok = true;

	forget_own_settings();
	while (ok && message.kind != MESSAGE_START)
		ok = message_receive(STDIN_FILENO, &storage, &message)
		             ? apply_message(&message, error)
		             : error_set(error, "the caller has left");
	buf_wipe(&storage);
	if (!ok)
		return false;

	const char *directory =
		arena_printf(&run.arena, "%s%s", run.mirror.root, run.current_directory);

	return file_make_directories(directory, 0755, error) &&
	       (chdir(directory) == 0 ||
	        error_set(error, "cannot enter %s: %s", directory, strerror(errno)));
}

static char **prepare_child(void)
{
	char **words = arena_alloc(&run.arena, (run.words.len + 1) * sizeof(*words));

	VEC_EACH (char, word, &run.words)
		words[word_index] = word;
	path_use_mirror(run.mirror.root, &run.roots, run.home);
	if (run.config_file)
		setenv("ANSIBLE_CONFIG", run.config_file, 1);
	else
		unsetenv("ANSIBLE_CONFIG");
	remote_caller_start(&run.caller, run.child.socket);
	run.is_on_bastion = true;
	/* The caller has loaded the same files, and has warned. */
	warning_mute(true);
	return words;
}

/* Returns the message for the caller to end with. */
static struct message supervise_run(const char *kept_directory)
{
	struct arena *arena = &run.arena;
	int status = 0;

	if (run_process_supervise(&run.child, &status))
		mirror_send_changes(&run.mirror, STDOUT_FILENO);
	if (kept_directory)
		message_send(
			STDOUT_FILENO,
			MESSAGE(MESSAGE_WARNING,
		                str_c(arena_printf(arena, "the project stays on the bastion, in %s",
		                                   kept_directory))));
	if (WIFSIGNALED(status) && WTERMSIG(status) != SIGTERM)
		return *MESSAGE(MESSAGE_FAILURE,
		                str_c(arena_printf(arena, "prov was ended by a signal: %s",
		                                   strsignal(WTERMSIG(status)))));
	return *MESSAGE(MESSAGE_EXIT,
	                message_of_number(arena, WIFEXITED(status) ? WEXITSTATUS(status)
	                                                           : STATUS_INTERRUPTED));
}

/* Returns only in the child. */
static char **serve(const char *home, const char *area, const char *bundle)
{
	bool is_kept = strcmp(area, BASTION_KEPT) == 0;
	struct error error;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	if (bundle)
		utimensat(AT_FDCWD, bundle, NULL, 0); /* so that it is not removed as stale */
	file_write_fd(STDOUT_FILENO, STR(BASTION_GREETING "\n"));

	const char *directory = workspace_open(&run.arena, home, area, &error);

	if (directory)
		run.mirror =
			(struct mirror){ &run.arena, path_join(&run.arena, directory, "files") };

	bool ok = directory && receive_run(&error) && run_process_start(&run.child, &error);

	if (ok && run.child.pid == 0)
		return prepare_child();

	struct message last =
		ok ? supervise_run(is_kept ? run.mirror.root : NULL)
		: error.kind == ERROR_CANCELLED
			? *MESSAGE(MESSAGE_EXIT, message_of_number(&run.arena, STATUS_INTERRUPTED))
			: *MESSAGE(MESSAGE_FAILURE, str_c(error.message));

	if (directory && !is_kept)
		file_remove_tree(directory);
	/* A caller that is gone may never read it. */
	alarm(60);
	message_send(STDOUT_FILENO, &last);
	_exit(0);
}

char **remote_enter(char **words)
{
	bundle_isolate();
	if (words[0] && strcmp(words[0], BASTION_COMMAND) == 0 && words[1] && words[2])
		words = serve(words[1], words[2], words[3]);
	return run.command_line = words;
}
