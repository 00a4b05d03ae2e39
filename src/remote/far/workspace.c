#include "remote/far/workspace.h"

#include "base/file.h"
#include "base/path.h"
#include "remote/message.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define DAY ((time_t)24 * 60 * 60)

/* The descriptor that holds the folder's lock, or -1. */
static int lock(struct arena *arena, const char *folder, int flags)
{
	int fd = open(path_join(arena, folder, "lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd >= 0 && flock(fd, LOCK_EX | flags) != 0) {
		close(fd);
		return -1;
	}
	return fd;
}

/* Removes the folders that are older than `age`, or without one those that are not locked. */
static void sweep(struct arena *arena, const char *home, const char *area, time_t age)
{
	struct vec names = { 0 };
	struct error ignored;
	struct stat status;

	file_list(path_join(arena, home, area), &names, &ignored);
	VEC_EACH (const char, name, &names) {
		const char *path = arena_printf(arena, "%s/%s/%s", home, area, name);
		int held = age ? -1 : lock(arena, path, LOCK_NB);

		if (held >= 0 ||
		    (age && lstat(path, &status) == 0 && time(NULL) - status.st_mtime > age))
			file_remove_tree(path);
		if (held >= 0)
			close(held);
	}
	vec_free_all(&names, free);
}

const char *workspace_open(struct arena *arena, const char *home, const char *area,
                           struct error *error)
{
	char *folder = arena_printf(arena, "%s/%s/XXXXXX", home, area);
	/* Nobody may sweep between the making of a folder and its locking. */
	int turn = lock(arena, home, 0);

	if (turn >= 0) {
		sweep(arena, home, FAR_RUNS, 0);
		sweep(arena, home, "uploads", DAY);
		sweep(arena, home, "bundles", 30 * DAY);
	}

	bool ok = turn >= 0 && file_make_directories(path_dirname(arena, folder), S_IRWXU, error) &&
	          mkdtemp(folder) && lock(arena, folder, 0) >= 0;
	const char *real = ok ? arena_own(arena, realpath(folder, NULL)) : NULL;

	if (!real)
		error_format(error, ERROR_GENERAL, NO_LOC, "cannot make a locked folder in %s: %s",
		             home, strerror(errno));
	if (turn >= 0)
		close(turn);
	return real;
}
