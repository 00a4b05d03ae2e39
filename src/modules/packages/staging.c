#include "modules/packages/staging.h"

#include "base/path.h"
#include "modules/tool.h"

static bool make_folder(struct staging *staging)
{
	struct call *call = staging->call;
	struct query made = { ARGV(call, "mktemp", "-d") };

	if (staging->folder)
		return true;
	if (!tool_ask(call, &made, 1) || !tool_answered(call, &made))
		return false;
	staging->folder = arena_dup(call->arena, str_trim(made.reply.out));
	return true;
}

bool staging_add(struct staging *staging, const char *source, struct value *paths)
{
	struct call *call = staging->call;
	const struct identity *identity = target_identity(call->target, call->error);
	bool is_url = str_contains(str_c(source), "://");

	if (!identity)
		return false;
	if (!is_url)
		source = path_join(call->arena, identity->directory, source);
	if (!is_url && str_has_suffix(str_c(source), staging->suffix)) {
		ARGV_ADD(paths, source);
		return true;
	}
	if (!make_folder(staging))
		return false;

	const char *path = arena_printf(call->arena, "%s/%zu%s", staging->folder, list_len(paths),
	                                staging->suffix);

	ARGV_ADD(paths, path);
	if (is_url)
		return error_of(call->error, ERROR_UNSUPPORTED, NO_LOC, "prov cannot fetch %s",
		                source);
	return tool_run(call, &(struct command){ ARGV(call, "ln", "-s", source, path) }, NULL);
}

bool staging_end(struct staging *staging, bool ok)
{
	struct call *call = staging->call;
	struct reply reply;
	struct error ignored;

	if (staging->folder)
		target_script(call->target,
		              str_c(argv_line(call->arena,
		                              ARGV(call, "rm", "-rf", "--", staging->folder))),
		              &reply, &ignored);
	return ok;
}
