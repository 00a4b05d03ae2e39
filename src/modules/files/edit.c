#include "modules/files/edit.h"

#include "base/path.h"
#include "modules/claim.h"
#include "modules/files/text.h"
#include "target/file_script.h"

#include <errno.h>
#include <string.h>

enum { RC_IS_FOLDER = 256, RC_MISSING = 257 };

/* By address, not by inventory name: several names may stand for one machine. */
static const char *turn_key(const struct call *call, const char *path)
{
	const struct login *login = call->target->login;

	path = path_normalize(call->arena, path);
	if (login->kind == LOGIN_LOCAL)
		return arena_printf(call->arena, "edit :%s", path);
	return arena_printf(call->arena, "edit %s:%d:%s", login->host, login->port, path);
}

static bool check_readable(struct call *call, const struct host_file *file)
{
	if (file->is_folder) {
		result_int(call, "rc", RC_IS_FOLDER);
		return call_fail(call, "Path %s is a directory !", file->path);
	}
	if (file->content.ptr || (!file->resolves && file_absence(file) != EACCES))
		return true;
	if (file->resolves && !file->is_regular)
		return call_fail(call, "%s is not a regular file", file->path);
	if (file->stat.size > EDIT_MAX_BYTES)
		return call_fail(call, "%s is too large to edit: the limit is %zu MiB", file->path,
		                 EDIT_MAX_BYTES >> 20);
	return call_fail(call, "cannot read %s: %s", file->path,
	                 strerror(file->readable ? EIO : EACCES));
}

static bool inspect(struct call *call, struct host_file *file, struct query *queries, size_t count)
{
	struct buf *script = arena_buf(call->arena);
	struct query *all;
	struct str marker;

	if (count == 0)
		return file_inspect(call->target, FILES(file), call->error);
	marker = script_begin(call->arena, script);
	file_inspect_script(call->arena, script, file);
	all = arena_alloc(call->arena, (count + 1) * sizeof(*all));
	memcpy(all, queries, count * sizeof(*all));
	all[count] = (struct query){ .script = buf_c(script), .is_bulk = true };
	if (!tool_ask(call, all, count + 1))
		return false;
	memcpy(queries, all, count * sizeof(*all));
	return file_inspect_parse(call->arena, marker, &all[count].reply, FILES(file), call->error);
}

static bool read_edit_write(struct call *call, struct put *put, struct query *queries, size_t count,
                            file_editor *editor, void *state)
{
	const char *encoding = arg_c(call, "encoding");
	struct host_file *file = &put->file;
	struct file_text text;
	struct source source;
	struct str before;

	put->follow = !put->edit_replaces_link;
	put_ask(call, put, NULL);
	file->want = (file->want & ~(unsigned)INSPECT_CHECKSUM) | INSPECT_CONTENT;
	file->content_limit = EDIT_MAX_BYTES;
	if (!inspect(call, file, queries, count) || !check_readable(call, file))
		return false;
	text = (struct file_text){ file->resolves, file->content.ptr ? file->content : STR("") };
	if (!text_decode(call, encoding, &text.content) ||
	    (!put->edit_keeps_no_lines && !tool_check_size(call, file->path, text.content)))
		return false;
	before = text.content;
	if (!editor(call, &text, state))
		return false;
	if (!text.exists)
		return !file->resolves || put_settle_absent(call, put);
	if (file->resolves && str_eq(before, text.content))
		return put_settle_attributes(call, put);
	if (!text_encode(call, encoding, &text.content))
		return false;
	source = source_of_text(text.content);
	return put_settle(call, put, &source);
}

bool edit_file(struct call *call, struct put *put, file_editor *editor, void *state)
{
	return edit_file_asking(call, put, NULL, 0, editor, state);
}

bool edit_file_asking(struct call *call, struct put *put, struct query *queries, size_t count,
                      file_editor *editor, void *state)
{
	const char *key = turn_key(call, put->path);
	bool ok;

	if (!claim_take(call, key))
		return false;
	ok = read_edit_write(call, put, queries, count, editor, state);
	claim_release(key);
	return ok;
}

bool edit_in_turn(struct call *call, const char *name, bool (*work)(struct call *call))
{
	const char *key = turn_key(call, name);
	bool ok;

	if (!claim_take(call, key))
		return false;
	ok = work(call);
	claim_release(key);
	return ok;
}

const struct returned edit_returns[] = {
	{ "msg", "What was done." },
	{ "backup_file", "Where the old file is, if one was kept." },
	{ 0 },
};

bool edit_fail_missing(struct call *call, const char *noun, const char *path)
{
	result_int(call, "rc", RC_MISSING);
	return call_fail(call, "%s %s does not exist !", noun, path);
}

void edit_set_message(struct call *call, const struct put *put, const char *message)
{
	if (put->attributes_changed)
		message = arena_printf(call->arena,
		                       "%s%sownership, perms or SE linux context changed", message,
		                       *message ? " and " : "");
	result_text(call, "msg", message);
}
