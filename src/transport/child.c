#include "transport/child.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Uses up `actions`. */
static pid_t spawn(const char *command, posix_spawn_file_actions_t *actions, int detachment,
                   struct error *error)
{
	const char *argv[] = { "/bin/sh", "-c", command, NULL };
	posix_spawnattr_t attributes;
	sigset_t signals;
	pid_t child;

	posix_spawnattr_init(&attributes);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawnattr_setflags(
		&attributes, (short)(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | detachment));
	int failure =
		posix_spawn(&child, argv[0], actions, &attributes, (char *const *)argv, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(actions);
	if (!failure)
		return child;
	error_format(error, ERROR_GENERAL, NO_LOC, "cannot start /bin/sh: %s", strerror(failure));
	return -1;
}

pid_t child_start(const char *command, const int streams[3], struct error *error)
{
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	for (int i = 0; i < 3; i++)
		posix_spawn_file_actions_adddup2(&actions, streams[i], i);
	/* It stays in prov's session, where sudo may remember the user's password. */
	return spawn(command, &actions, POSIX_SPAWN_SETPGROUP, error);
}

pid_t child_start_on_terminal(const char *command, const char *terminal, struct error *error)
{
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, terminal, O_RDWR, 0);
	posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDERR_FILENO);
	return spawn(command, &actions, POSIX_SPAWN_SETSID, error);
}

static void *reap(void *argument)
{
	pid_t child = *(pid_t *)argument;

	free(argument);
	while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
		continue;
	return NULL;
}

void child_forget(pid_t child)
{
	if (waitpid(child, NULL, WNOHANG) != 0)
		return;
	pid_t *argument = xmalloc(sizeof(*argument));
	pthread_t thread;

	*argument = child;
	if (pthread_create(&thread, NULL, reap, argument) == 0)
		pthread_detach(thread);
	else
		free(argument);
}
