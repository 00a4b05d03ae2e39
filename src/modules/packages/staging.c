#include "modules/packages/staging.h"

#include "http/url.h"
#include "modules/network/download.h"
#include "modules/tool.h"

static struct download *add_download(struct staging *staging, const char *url)
{
	struct call *call = staging->call;
	struct download *download = ARENA_NEW(call->arena, struct download);

	*download = download_of(call, url);
	if (!staging->downloads)
		staging->downloads = arena_vec(call->arena);
	vec_push(staging->downloads, download);
	return download;
}

static bool make_folder(struct staging *staging)
{
	struct call *call = staging->call;

	if (staging->folder)
		return true;
	struct download *empty = add_download(staging, "");

	if (!download_reserve(call, empty))
		return false;
	staging->folder = empty->private_folder;
	return tool_run(
		call, &(struct command){ ARGV(call, "mkdir", "-m", "700", staging->folder) }, NULL);
}

static const char *fetch(struct staging *staging, const char *url)
{
	struct download *download = add_download(staging, url);

	return download_to_host(staging->call, download) ? download->path : NULL;
}

bool staging_add(struct staging *staging, const char *source, struct value *paths)
{
	struct call *call = staging->call;
	const char *path = url_has_scheme(source)
	                           ? fetch(staging, source)
	                           : target_absolute(call->target, source, call->error);

	if (!path)
		return false;
	if (str_has_suffix(str_c(path), staging->suffix)) {
		ARGV_ADD(paths, path);
		return true;
	}
	if (!make_folder(staging))
		return false;

	const char *link = arena_printf(call->arena, "%s/%zu%s", staging->folder, list_len(paths),
	                                staging->suffix);

	ARGV_ADD(paths, link);
	return tool_run(call, &(struct command){ ARGV(call, "ln", "-s", path, link) }, NULL);
}

bool staging_end(struct staging *staging, bool ok)
{
	if (staging->downloads)
		VEC_EACH (struct download, download, staging->downloads)
			download_discard(staging->call, download);
	return ok;
}
