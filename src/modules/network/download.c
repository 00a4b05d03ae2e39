#include "modules/network/download.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/path.h"
#include "base/words.h"
#include "modules/network/client.h"

#include <inttypes.h>
#include <string.h>

#define TIMEOUT_SECONDS 30
#define CLEANUP_SECONDS 10

struct download download_of(const struct call *call, const char *url)
{
	return (struct download){ .request = {
					  .url = url,
					  .tls.insecure = arg(call, "validate_certs") &&
		                                          !arg_bool(call, "validate_certs"),
					  .timeout = TIMEOUT_SECONDS,
					  .time_limit = HTTP_NO_TIME_LIMIT,
					  .fresh = true,
				  } };
}

const char *download_name(struct arena *arena, const char *url)
{
	const char *shown = url_shown(arena, url), *authority = strstr(shown, "://");
	const char *path = strchr(authority ? authority + 3 : shown, '/');
	const char *name = path_basename(url_decode(arena, str_c(path)));

	return *name && !str_in_words(str_c(name), ".,..") ? name : "index.html";
}

const char *download_local_path(struct arena *arena, const char *url)
{
	struct str rest = str_c(url);

	if (!str_take_prefix(&rest, "file://"))
		return NULL;
	str_take_prefix(&rest, "localhost");
	return url_decode(arena, rest);
}

static bool check_status(struct call *call, const struct download *download)
{
	return http_succeeded(&download->response) ||
	       http_fail(&download->request, &download->response, STR(""), call->error);
}

bool download_to_memory(struct call *call, struct download *download, struct str *out)
{
	const char *path = download_local_path(call->arena, download->request.url);

	if (path)
		return host_read(call, path, out);
	if (!host_send(call, &download->request, &download->response) ||
	    !check_status(call, download))
		return false;
	*out = download->response.body;
	return true;
}

static bool choose_paths(struct call *call, struct download *download)
{
	struct buf *name = arena_buf(call->arena);
	const char *folder = download->folder;

	if (!folder && !host_variable(call, "TMPDIR", &folder))
		return false;
	folder = target_absolute(call->target, folder ? folder : "/tmp", call->error);
	if (!folder)
		return false;
	buf_add_c(name, ".prov-");
	random_add_hex(name, 8);
	download->private_folder = path_join(call->arena, folder, buf_c(name));
	download->path = path_join(call->arena, download->private_folder,
	                           download_name(call->arena, download->request.url));
	return true;
}

/* Runs `producer`, a shell command, into the file, which must come to `size` bytes if known. */
static bool store(struct call *call, const struct download *download, const char *producer,
                  const struct payload *payload)
{
	const char *folder = words_quoted(call->arena, download->private_folder);
	const char *path = words_quoted(call->arena, download->path);
	struct buf *script = arena_buf(call->arena);
	struct reply reply;

	buf_printf(script, "mkdir -m 700 %s || return; %s >%s", folder, producer, path);
	if (payload)
		buf_printf(script, " && [ $(wc -c <%s) = %" PRIu64 " ]", path, payload->size);
	buf_printf(script, " || { rm -rf %s; return 1; }", folder);
	if (!target_script_with(call->target, buf_str(script), payload, &reply, call->error))
		return false;
	return reply.status == 0 || call_fail(call, "cannot store %s: %.*s",
	                                      url_shown(call->arena, download->request.url),
	                                      STR_FMT(str_trim(reply.err)));
}

/* The host's connection is busy with the download, so the bytes wait on the controller. */
static bool through_controller(struct call *call, struct download *download)
{
	struct payload body;

	return host_send_spooled(call, &download->request, &download->response, &body) &&
	       check_status(call, download) && store(call, download, "prov_payload", &body);
}

static bool produce(struct call *call, struct download *download)
{
	const char *path = download_local_path(call->arena, download->request.url);

	if (path) {
		download->response = (struct http_response){ HTTP_ANSWERED, .reason = "OK",
			                                     .url = download->request.url };
		return store(call, download,
		             arena_printf(call->arena, "cat <%s", words_quoted(call->arena, path)),
		             NULL);
	}
	switch (client_download(call, download)) {
	case CLIENT_UNFIT:
		return through_controller(call, download);
	case CLIENT_ANSWERED:
		if (check_status(call, download))
			return true;
		download_discard(call, download);
		return false;
	default:
		return false;
	}
}

/* The folder as it stands in $prov_litter. */
static const char *litter_entry(struct call *call, const struct download *download)
{
	const char *word = words_quoted(call->arena, download->private_folder);

	return words_quoted(call->arena, arena_printf(call->arena, " %s", word));
}

/* The shell removes the folder if the run is cut short. A job must find it even then. */
static bool insure(struct call *call, const struct download *download)
{
	const char *script = arena_printf(call->arena, "prov_litter=$prov_litter%s",
	                                  litter_entry(call, download));
	struct reply reply;

	if (call->run_tool)
		return true;
	if (!target_script(call->target, str_c(script), &reply, call->error))
		return false;
	target_keep_shell(call->target);
	return true;
}

bool download_reserve(struct call *call, struct download *download)
{
	return choose_paths(call, download) && insure(call, download);
}

bool download_to_host(struct call *call, struct download *download)
{
	if (download_reserve(call, download) && produce(call, download))
		return true;
	download->path = download->private_folder = NULL;
	return false;
}

static void remove_folder(struct call *call, const struct download *download, const char *then)
{
	const char *script =
		arena_printf(call->arena, "rm -rf %s\n%s",
	                     words_quoted(call->arena, download->private_folder), then);
	int64_t deadline = call->target->deadline;
	struct error ignored;
	struct reply reply;

	call->target->deadline = clock_after(CLEANUP_SECONDS);
	target_script(call->target, str_c(script), &reply, &ignored);
	call->target->deadline = deadline;
}

void download_start_over(struct call *call, const struct download *download)
{
	remove_folder(call, download, "");
}

void download_discard(struct call *call, struct download *download)
{
	if (!download->private_folder)
		return;
	remove_folder(
		call, download,
		arena_printf(call->arena,
	                     "_e=%s; case $prov_litter in *\"$_e\"*)\n"
	                     "prov_litter=${prov_litter%%%%\"$_e\"*}${prov_litter#*\"$_e\"}; esac",
	                     litter_entry(call, download)));
	download->path = download->private_folder = NULL;
}
