/*
 * The bundle's bin/prov. It is linked statically, so it needs nothing of the machine, and it starts
 * lib/prov with the loader and libraries there. The library path is an argument of that loader,
 * so no program that prov starts inherits it.
 */
#include "remote/bundle.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define STATUS_CANNOT_RUN 126

static _Noreturn void fail(const char *what, const char *name)
{
	fprintf(stderr, "prov: cannot %s %s: %s\n", what, name, strerror(errno));
	exit(STATUS_CANNOT_RUN);
}

static char *joined(const char *head, const char *tail)
{
	char *text;

	if (asprintf(&text, "%s%s", head, tail) < 0)
		fail("make room for", tail);
	return text;
}

/* The directory that holds bin/ and lib/. */
static char *find_top(void)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives addresses as numbers
	const char *called = (const char *)getauxval(AT_EXECFN);
	char *path = realpath(called, NULL);

	if (!path)
		fail("find", called);
	for (int level = 0; level < 2 && strchr(path, '/'); level++)
		*strrchr(path, '/') = '\0';
	return path;
}

static void hide_variables(void)
{
	static const char *const names[] = { BUNDLE_HIDDEN_VARIABLES };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		char *hidden = joined(BUNDLE_HIDDEN_PREFIX, names[i]);
		const char *value = getenv(names[i]);

		setenv(hidden, value ? value : "", 1);
		unsetenv(names[i]);
		free(hidden);
	}
	setenv("OPENSSL_CONF", "/dev/null", 1);
}

int main(int argc, char **argv)
{
	const char *top = find_top();
	/* The loader would split the directory's real name at a colon. */
	char *start[] = { joined(top, "/lib/" BUNDLE_LOADER), "--inhibit-cache", "--library-path",
		          "$ORIGIN", joined(top, "/lib/" BUNDLE_PROGRAM) };
	char **words = calloc(COUNT_OF(start) + (size_t)argc + 1, sizeof(*words));
	char *name = basename(argc > 0 ? argv[0] : "");
	size_t count = COUNT_OF(start);

	if (!words)
		fail("make room for", "the arguments");
	memcpy(words, start, sizeof(start));
	/* The loader would lose the name, by which prov acts as one of Ansible's commands. */
	if (strncmp(name, "ansible", strlen("ansible")) == 0)
		words[count++] = name;
	for (int i = 1; i < argc; i++)
		words[count++] = argv[i];
	hide_variables();
	execv(words[0], words);
	fail("run", words[0]);
}
