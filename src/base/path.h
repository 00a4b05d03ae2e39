/* Path names. Results live in the arena. */
#ifndef PROV_BASE_PATH_H
#define PROV_BASE_PATH_H

#include "base/value.h"

/* As Python's os.path: text only. */
NEVER_NULL const char *path_join(struct arena *arena, const char *directory, const char *name);
NEVER_NULL const char *path_dirname(struct arena *arena, const char *path);
NEVER_NULL const char *path_basename(const char *path);
NEVER_NULL const char *path_normalize(struct arena *arena, const char *path);
/* What comes before the last slash, which may be nothing. It points into `path`. */
struct str path_directory_part(const char *path);

/* path_dirname(), but "." for a bare name. */
NEVER_NULL const char *path_directory(struct arena *arena, const char *path);

/* On the controller. path_absolute() also expands ~ and normalises. */
NEVER_NULL const char *path_expand_home(struct arena *arena, const char *path);
NEVER_NULL const char *path_absolute(struct arena *arena, const char *path);
/* path_absolute() of a name that, if it is relative, starts in `directory`. */
NEVER_NULL const char *path_from(struct arena *arena, const char *directory, const char *name);

/*
 * Finds a task's file as Ansible does: in each directory of the list `search_path`, first under
 * `subdirectory` ("files", "templates", "vars"), then directly. A final slash on `name` is kept.
 * Returns NULL and ERROR_NOT_FOUND, with the places tried as its hint.
 */
const char *path_search(struct arena *arena, const struct value *search_path,
                        const char *subdirectory, const char *name, struct error *error);

/* Whether a normalised path is the directory or lies below it. */
bool path_is_within(const char *path, const char *directory);

/*
 * For the prov on a bastion, once, before any thread starts. From now on, path_absolute() leads
 * into the `mirror` for what is within one of the caller's `roots`. The arguments must last.
 */
void path_use_mirror(const char *mirror, const struct vec *roots, const char *callers_home);
/* The mirror's directory, or NULL. */
const char *path_mirror(void);
/* The caller's name for a path in the mirror. Any other path is returned itself. */
NEVER_NULL const char *path_on_caller(const char *path);
/* For a path in this user's home, the same in the caller's; otherwise NULL. */
const char *path_in_callers_home(struct arena *arena, const char *path);

#endif
