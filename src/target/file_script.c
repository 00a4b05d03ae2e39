#include "target/file_script.h"

#include "base/digest.h"
#include "base/words.h"

#include <inttypes.h>
#include <string.h>

static struct str random_hex(struct arena *arena)
{
	struct buf *hex = arena_buf(arena);

	random_add_hex(hex, 8);
	return buf_str(hex);
}

struct str script_begin(struct arena *arena, struct buf *script)
{
	/* The first character occurs only once, so no output can run into a marker and shift it. */
	const char *marker = arena_printf(arena, "@%s", random_hex(arena).ptr);

	buf_printf(script, "_m=%s\n", marker);
	return str_c(marker);
}

bool sections_next(struct sections *sections, char *tag, struct str *body)
{
	size_t start = str_find(sections->rest, sections->marker);
	struct str rest;

	if (start == STR_NOT_FOUND || start + sections->marker.len == sections->rest.len)
		return false;
	*tag = sections->rest.ptr[start + sections->marker.len];
	rest = str_from(sections->rest, start + sections->marker.len + 1);
	*body = str_slice(rest, 0, str_find(rest, sections->marker));
	sections->rest = str_from(rest, body->len);
	return true;
}

const char *script_path(struct arena *arena, const char *path)
{
	return path[0] == '/' || path[0] == '\0' ? path : arena_printf(arena, "./%s", path);
}

const char *script_word(struct arena *arena, const char *path)
{
	return words_quoted(arena, script_path(arena, path));
}

const char *script_temporary_name(struct arena *arena)
{
	return arena_printf(arena, ".prov-%s", random_hex(arena).ptr);
}

const char *script_chown(struct arena *arena, int64_t uid, int64_t gid)
{
	if (uid < 0)
		return gid < 0 ? NULL : arena_printf(arena, "chgrp -h %" PRId64, gid);
	if (gid < 0)
		return arena_printf(arena, "chown -h %" PRId64, uid);
	return arena_printf(arena, "chown -h %" PRId64 ":%" PRId64, uid, gid);
}

/* With fewer than five digits, GNU chmod leaves a folder's set-id bits as they are. */
const char *script_chmod(struct arena *arena, mode_t mode)
{
	return arena_printf(arena, "chmod %05o", mode & 07777);
}

const char *script_chcon(struct arena *arena, const char *context)
{
	return arena_printf(arena, "chcon -h -- %s", words_quoted(arena, context));
}

bool script_failure(const struct reply *reply, struct error *error)
{
	struct str said = str_trim(reply->err);

	size_t place = str_find(said, STR(": eval: "));

	/* The shell's own complaints start with a line number in a script that nobody sees. */
	if (place != STR_NOT_FOUND && str_has_prefix(said, "/bin/sh: "))
		said = str_from(said, place + strlen(": eval: "));
	if (said.len == 0)
		return error_set(error, "the host's tools failed with status %d", reply->status);
	return error_quote(error, said);
}

bool script_garbled(const char *path, struct error *error)
{
	error_format(error, ERROR_GENERAL, NO_LOC, "cannot understand what the host says about %s",
	             path);
	return error_hint(error, "the host needs the stat of GNU coreutils or of BusyBox");
}
