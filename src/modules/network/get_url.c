#include "base/clock.h"
#include "base/path.h"
#include "module_utils/files/describe.h"
#include "module_utils/files/put.h"
#include "modules/network/checksum.h"
#include "modules/network/web.h"

#include <inttypes.h>
#include <string.h>

enum { OK = 200, NOT_MODIFIED = 304 };

struct fetch {
	struct put put;
	struct checksum checksum;
	struct download download;
	struct host_file dest_sum, scratch;
	bool is_file_url;
};

static bool look(struct call *call, struct fetch *fetch)
{
	const char *tmp_dest = arg_filled(call, "tmp_dest"), *tmpdir;
	struct vec *files = arena_vec(call->arena);
	struct put *put = &fetch->put;

	if (!checksum_from_args(call, &fetch->checksum) ||
	    !put_from_args(call, arg_c(call, "dest"), put) ||
	    !host_variable(call, "TMPDIR", &tmpdir))
		return false;
	put_ask(call, put, NULL);
	put->file.want &= ~(unsigned)(INSPECT_CHECKSUM | INSPECT_CONTENT);
	put->file.want |= INSPECT_FOLLOW;
	fetch->dest_sum = checksum_ask(&fetch->checksum, put->path);
	/* /tmp is often in memory, and downloads can be large. */
	fetch->scratch = (struct host_file){ tmp_dest ? tmp_dest : "/var/tmp", INSPECT_NO_STAT };
	vec_push(files, &put->file);
	vec_push(files, &fetch->dest_sum);
	vec_push(files, &fetch->scratch);
	if (!web_begin(call, files, &fetch->download.request))
		return false;
	if (fetch->scratch.path == tmp_dest && !fetch->scratch.is_directory)
		return call_fail(call,
		                 fetch->scratch.exists ? "%s is a file but should be a directory."
		                                       : "%s directory does not exist.",
		                 tmp_dest);
	if (fetch->scratch.path == tmp_dest ||
	    (!tmpdir && fetch->scratch.is_directory && fetch->scratch.writable))
		fetch->download.directory = fetch->scratch.path;
	return web_add_certificates(call, &fetch->download.request);
}

static bool is_up_to_date(struct call *call, struct fetch *fetch, bool *current)
{
	const char *digits;

	*current = false;
	if (!fetch->checksum.algorithm || !fetch->put.file.is_regular || arg_bool(call, "force"))
		return true;
	digits = checksum_of(call, &fetch->checksum, &fetch->dest_sum);
	*current = digits && strcmp(digits, fetch->checksum.digits) == 0;
	if (!*current)
		http_set_header(call->arena, &fetch->download.request, "Cache-Control", "no-cache");
	return digits != NULL;
}

static bool keep(struct call *call, struct put *put)
{
	if (!put_settle_attributes(call, put))
		return false;
	put_describe(call, put);
	result_text(call, "msg",
	            put->attributes_changed ? "file already exists but file attributes changed"
	                                    : "file already exists");
	return true;
}

static void drop_checksums(struct call *call)
{
	map_remove(call->result, STR("checksum_src"));
	map_remove(call->result, STR("checksum_dest"));
}

/* Ansible leaves the attributes alone after a 304. So does this, but not in silence. */
static bool keep_unmodified(struct call *call, struct fetch *fetch)
{
	const struct host_file *file = &fetch->put.file;
	struct file_traits have = file_traits_of(file), want = have;
	struct change *change = change_new(call->target, call->error);

	if (!change || !attributes_resolve(call, change, &fetch->put.attributes, file, &want))
		return false;
	if (!file_traits_equal(&have, &want))
		result_warn(call,
		            "%s is up to date, so its mode and owner were left as they are: give a "
		            "checksum, or use the file module",
		            file->path);
	describe_file(call, &file->stat, file->context);
	drop_checksums(call);
	return true;
}

/* Whether the host may have the same content already, which only a download can tell. */
static bool may_be_same(struct call *call, const struct fetch *fetch)
{
	return fetch->put.file.is_directory ||
	       (fetch->put.file.is_regular &&
	        (!fetch->checksum.algorithm || arg_bool(call, "force")));
}

/* Check mode only asks whether the file is there. */
static bool transfer(struct call *call, struct fetch *fetch)
{
	struct download *download = &fetch->download;

	if (!call->check || fetch->is_file_url || (call->is_plan && may_be_same(call, fetch)))
		return download_to_host(call, download);
	download->request.method = "HEAD";
	return host_send(call, &download->request, &download->response);
}

static bool fail_request(struct call *call, const struct http_response *response)
{
	drop_checksums(call);
	if (response->status) {
		result_text(call, "response", web_summary(call->arena, response));
		return call_fail(call, "Request failed");
	}
	if (call->error->kind == ERROR_GENERAL || call->error->kind == ERROR_NOT_FOUND)
		error_prefix(call->error, "Request failed");
	return false;
}

static bool check_parent(struct call *call, const struct host_file *dest)
{
	const char *directory = path_dirname(call->arena, dest->path);

	return dest->exists || str_trim_right(str_c(directory), "/").len <= dest->ancestor.length ||
	       call_fail(call, "Destination %s does not exist", directory);
}

static bool verify(struct call *call, const struct fetch *fetch, const struct host_file *sum)
{
	const char *digits;

	if (!fetch->checksum.algorithm)
		return true;
	digits = checksum_of(call, &fetch->checksum, sum);
	return digits && (strcmp(digits, fetch->checksum.digits) == 0 ||
	                  call_fail(call, "The checksum for %s did not match %s; it was %s.",
	                            url_shown(call->arena, arg_c(call, "url")),
	                            fetch->checksum.digits, digits));
}

static bool install(struct call *call, struct fetch *fetch)
{
	const char *path = fetch->download.path;
	struct host_file new = { path, INSPECT_CHECKSUM | (call->diff ? INSPECT_CONTENT : 0),
		                 .content_limit = DIFF_MAX_BYTES };
	struct host_file md5 = { path, INSPECT_NO_STAT | INSPECT_CHECKSUM, .algorithm = "md5" };
	struct host_file sum = checksum_ask(&fetch->checksum, path);
	struct put *put = &fetch->put;
	struct source source;

	put_ask(call, put, NULL);
	if (!file_inspect(call->target, FILES(&put->file, &new, &md5, &sum), call->error))
		return false;
	source = source_of_host_file(&new);
	result_text(call, "src", path);
	result_text(call, "checksum_src", new.checksum);
	result_text(call, "checksum_dest", put->file.checksum);
	if (fetch->is_file_url)
		result_set(call, "msg", value_printf("OK (%" PRIu64 " bytes)", source.size));
	if (!check_parent(call, &put->file) || !verify(call, fetch, &sum)) {
		map_remove(call->result, STR("status_code"));
		return false;
	}
	/* A link to the same content stays a link. */
	if (put->file.is_link && put->file.checksum &&
	    str_eq(str_c(put->file.checksum), str_c(new.checksum))) {
		put->follow = true;
		if (!put_attributes(call, put))
			return false;
	} else if (!put_settle(call, put, &source)) {
		return false;
	}
	result_text(call, "md5sum", md5.checksum);
	put_describe(call, put);
	return true;
}

static bool settle(struct call *call, struct fetch *fetch, bool arrived)
{
	const struct http_response *response = &fetch->download.response;
	struct put *put = &fetch->put;

	if (response->status) {
		result_int(call, "status_code", response->status);
		result_text(call, "msg", web_summary(call->arena, response));
	}
	if (response->status == NOT_MODIFIED)
		return keep_unmodified(call, fetch);
	if (!arrived && response->status == OK)
		return false;
	if (!arrived || (response->status != OK && !fetch->is_file_url))
		return fail_request(call, response);
	if (fetch->is_file_url)
		result_set(call, "status_code", value_null());
	if (put->file.is_directory) {
		put->path = path_join(call->arena, put->path, web_file_name(call->arena, response));
		result_text(call, "dest", put->path);
	}
	if (fetch->download.path)
		return install(call, fetch);
	if (!check_parent(call, &put->file))
		return false;
	if (put->file.is_regular)
		describe_file(call, &put->file.stat, put->file.context);
	result_changed(call);
	return true;
}

static bool run(struct call *call)
{
	struct fetch fetch = { .is_file_url =
		                       download_local_path(call->arena, arg_c(call, "url")) };
	struct http_request *request = &fetch.download.request;
	int64_t started = clock_ms();
	bool current, ok;

	result_text(call, "url", arg_c(call, "url"));
	result_text(call, "dest", arg_c(call, "dest"));
	result_int(call, "elapsed", 0);
	result_set(call, "checksum_src", value_null());
	result_set(call, "checksum_dest", value_null());
	if (!look(call, &fetch) || !checksum_resolve(call, &fetch.checksum, request) ||
	    !is_up_to_date(call, &fetch, &current))
		return false;
	if (current)
		return keep(call, &fetch.put);
	if (fetch.put.file.is_regular && !fetch.checksum.algorithm)
		web_if_newer(call, request, &fetch.put.file);
	ok = settle(call, &fetch, transfer(call, &fetch));
	download_discard(call, &fetch.download);
	if (!ok)
		map_remove(call->result, STR("msg"));
	result_int(call, "elapsed", (clock_ms() - started) / 1000);
	return ok;
}

static const struct param params[] = {
	WEB_PARAMS,
	{ "url_username", P_STR, .aliases = "username", .help = "The login for Basic or Digest." },
	{ "dest", P_PATH, .required = true,
	  .help = "The file on the host. In a directory, the server or the URL gives the name." },
	{ "checksum", P_STR,
	  .help = "`sha256:DIGITS`, or `sha256:URL` for a list of them. A file that matches is not "
	          "fetched; a download that does not is refused." },
	{ "force", P_BOOL, .fallback = "false",
	  .help = "Always download. Otherwise the server is asked only for a file newer than "
	          "`dest`." },
	{ "backup", P_BOOL, .fallback = "false",
	  .help = "Keep the old file beside the new one, with the time in its name." },
	{ "timeout", P_INT, .fallback = "10", .help = "Seconds to connect, and of silence." },
	{ "tmp_dest", P_PATH,
	  .help = "The directory that holds the download until it is checked. The default is "
	          "$TMPDIR, "
	          "/var/tmp or /tmp." },
	{ 0 },
};

static const struct returned returns[] = {
	{ "dest", "The file, with its mode, owner and size." },
	{ "status_code", "The server's status." },
	{ "msg", "The outcome in words." },
	{ "checksum_src", "The SHA-1 of the download; `md5sum` is its MD5." },
	{ "checksum_dest", "The SHA-1 of the file that was there." },
	{ "backup_file", "The old file, with `backup`." },
	{ "elapsed", "Whole seconds." },
	{ 0 },
};

const struct module module_get_url = {
	.name = "get_url",
	.summary = "Download a file to the host, over HTTP, HTTPS or FTP, or from a file:// URL "
		   "there.",
	.notes = "A remote host fetches with its own curl or GNU wget. Without either, or with "
		 "`client_cert` or `ciphers`, prov fetches as `uri` does and sends the file on; "
		 "FTP then needs a local host. Redirects are as for `uri`. As in Ansible, check "
		 "mode sends HEAD and predicts a change unless the checksum matches or the server "
		 "says 304.",
	.example = "- get_url:\n"
		   "    url: https://example.com/tool-1.2.tar.gz\n"
		   "    dest: /opt/tool-1.2.tar.gz\n"
		   "    checksum: sha256:https://example.com/SHA256SUMS\n",
	.params = params,
	.shared_params = file_params,
	.returns = returns,
	.run = run,
};
