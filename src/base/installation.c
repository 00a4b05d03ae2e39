#include "base/installation.h"

#include "base/file.h"
#include "base/path.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_FILE "/proc/self/exe"

/* It lasts as long as the process. */
static struct {
	struct arena arena;
	const char *directory, *roles;
	bool is_bundle;
} own;

/* A loader that is run as a command is /proc/self/exe itself, and passes on the program's path. */
const char *installation_program(void)
{
	return getauxval(AT_BASE) ? OWN_FILE : program_invocation_name;
}

bool installation_is_prov(const char *path)
{
	char *file = realpath(path, NULL);
	bool is_prov = file && str_is(str_c(path_basename(file)), BUNDLE_PROGRAM);

	free(file);
	return is_prov;
}

static void find_directory(void)
{
	const char *program = arena_own(&own.arena, realpath(installation_program(), NULL));

	own.directory = program ? path_dirname(&own.arena, program) : NULL;
	own.is_bundle = program && !getauxval(AT_BASE) &&
	                file_exists(path_join(&own.arena, own.directory, BUNDLE_LOADER));
}

static const char *own_directory(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_directory);
	return own.directory;
}

const char *installation_bundle(void)
{
	return !getauxval(AT_BASE) && own_directory() && own.is_bundle ? own.directory : NULL;
}

/* If prov is in a place such as /tmp, another user could have made the directory. */
static bool is_trusted(const char *directory)
{
	struct stat status, program;

	return stat(directory, &status) == 0 && stat(installation_program(), &program) == 0 &&
	       (status.st_uid == program.st_uid || status.st_uid == geteuid() || !status.st_uid);
}

static void find_roles(void)
{
	/* In a build directory; then under a prefix, and in the bundle. */
	static const char *const places[] = { "share/prov/roles", "../share/prov/roles" };

	for (size_t i = 0; i < COUNT_OF(places) && own_directory() && !own.roles; i++) {
		const char *directory =
			arena_own(&own.arena,
		                  realpath(path_join(&own.arena, own.directory, places[i]), NULL));

		own.roles = directory && is_trusted(directory) ? directory : NULL;
	}
}

const char *installation_roles(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_roles);
	return own.roles;
}

void installation_use_roles(const char *directory)
{
	installation_roles();
	own.roles = directory;
}
