#include "base/path.h"
#include "module_utils/files/describe.h"
#include "module_utils/files/source.h"
#include "module_utils/network/download.h"
#include "modules/sources/unpack.h"

static bool is_on_host(const struct call *call)
{
	return arg(call, "copy") ? !arg_bool(call, "copy") : arg_bool(call, "remote_src");
}

static bool is_url(const struct call *call)
{
	return is_on_host(call) && str_contains(arg_str(call, "src"), "://");
}

static bool take_from_controller(struct unpack *unpack)
{
	struct call *call = unpack->call;
	const char *path = path_search(call->arena, call->search_path, "files", arg_c(call, "src"),
	                               call->error);
	struct payload *payload = ARENA_NEW(call->arena, struct payload);
	struct source source;

	if (!path)
		return error_place(call->error, arg_loc(call, "src"));
	result_text(call, "src", path);
	unpack->upload = payload;
	return source_of_file(call, path, arg_bool(call, "decrypt"), &source) &&
	       source_payload(call, &source, payload);
}

static bool take_from_url(struct unpack *unpack, struct download *download)
{
	struct call *call = unpack->call;

	*download = download_of(call, arg_c(call, "src"));
	if (!download_to_host(call, download))
		return false;
	result_text(call, "src", download->path);
	unpack->archive = download->path;
	return true;
}

static bool take_from_host(struct unpack *unpack, const struct host_file *src)
{
	struct call *call = unpack->call;

	if (!src->resolves)
		return call_fail_arg(call, "src", "Source '%s' does not exist", src->path);
	if (!src->readable || !src->is_regular)
		return call_fail_arg(call, "src", "Source '%s' not readable", src->path);
	result_text(call, "src", src->path);
	unpack->archive = target_absolute(call->target, src->path, call->error);
	return unpack->archive;
}

static bool take_archive(struct unpack *unpack, const struct host_file *src,
                         struct download *download)
{
	if (!unpack_choose_staging(unpack))
		return false;
	unpack->archive = path_join(unpack->call->arena, unpack->staging, "archive");
	if (src->path)
		return take_from_host(unpack, src);
	return is_url(unpack->call) ? take_from_url(unpack, download)
	                            : take_from_controller(unpack);
}

static bool report(struct unpack *unpack)
{
	static const char *const handlers[] = { [ARCHIVE_TAR] = "TarArchive",
		                                [ARCHIVE_TGZ] = "TgzArchive",
		                                [ARCHIVE_ZIP] = "ZipArchive" };
	struct call *call = unpack->call;
	struct host_file after = { unpack->dest.path, INSPECT_FOLLOW };
	const struct host_file *dest = result_is_changed(call) ? &after : &unpack->dest;

	if (dest == &after && !file_inspect(call->target, FILES(&after), call->error))
		return false;
	result_text(call, "dest", dest->path);
	result_text(call, "handler", handlers[unpack->kind]);
	if (arg_bool(call, "list_files"))
		result_set(call, "files", value_retain(unpack->members));
	describe_file(call, &dest->stat, dest->context);
	return true;
}

static bool extract(struct unpack *unpack)
{
	struct call *call = unpack->call;

	if (!unpack_to_staging(unpack))
		return false;
	if (unpack_skips_tar(call) && unpack->kind != ARCHIVE_ZIP)
		return result_not_run(call, "check mode is supported for zip archives only");
	if (list_len(unpack->members) == 0 &&
	    (!unpack->is_unpacked || unpack->unpacked.tree->len == 0))
		return call_fail_arg(call, "src", "found no files to unpack in the archive");
	return (!unpack->is_unpacked || unpack_settle(unpack)) && report(unpack);
}

static bool look_around(struct unpack *unpack, struct host_file *src, struct host_file *creates)
{
	struct call *call = unpack->call;
	struct vec *files = arena_vec(call->arena);

	unpack->dest = (struct host_file){ arg_c(call, "dest"), INSPECT_FOLLOW };
	attributes_ask(&unpack->attributes, &unpack->dest);
	vec_push(files, &unpack->dest);
	if (arg_str(call, "creates").len > 0) {
		creates->path = arg_c(call, "creates");
		vec_push(files, creates);
	}
	if (is_on_host(call) && !is_url(call)) {
		if (!(src->path = target_expand(call->target, arg_c(call, "src"), call->error)))
			return false;
		vec_push(files, src);
	}
	return file_inspect_all(call->target, files, call->error);
}

static bool run(struct call *call)
{
	struct host_file src = { .want = INSPECT_NO_STAT }, creates = src;
	struct unpack unpack = { call };
	struct download download = { 0 };
	bool ok;

	if (arg(call, "copy") && arg(call, "remote_src"))
		return call_fail_arg(call, "copy",
		                     "parameters are mutually exclusive: copy|remote_src");
	if (list_len(arg(call, "include")) > 0 && list_len(arg(call, "exclude")) > 0)
		return call_fail_arg(call, "include",
		                     "parameters are mutually exclusive: include|exclude");
	if (!attributes_from_args(call, &unpack.attributes) ||
	    !unpack_read_options(call, &unpack.options) || !look_around(&unpack, &src, &creates))
		return false;
	if (str_is(str_c(unpack.attributes.mode), "preserve"))
		unpack.attributes.mode = NULL;
	if (creates.resolves)
		return result_skip(call, "skipped, since %s exists", creates.path);
	if (unpack.dest.path[0] != '/')
		result_warn(call,
		            "dest '%s' is not an absolute path, so it starts from the directory "
		            "that the host's shell is in",
		            unpack.dest.path);
	if (!unpack.dest.is_directory)
		return call_fail_arg(call, "dest", "dest '%s' must be an existing dir",
		                     unpack.dest.path);
	ok = take_archive(&unpack, &src, &download) && extract(&unpack);
	unpack_discard_staging(&unpack);
	download_discard(call, &download);
	return ok;
}

static const struct param params[] = {
	{ "src", P_STR, .required = true,
	  .help = "The archive, looked for under files/. With remote_src, a path on the host or a "
	          "URL." },
	{ "dest", P_PATH, .required = true,
	  .help = "The directory to unpack into. It must exist." },
	{ "remote_src", P_BOOL,
	  .help = "src is on the host, or is a URL that the host can reach." },
	{ "copy", P_BOOL, .help = "The opposite of remote_src, from older playbooks." },
	{ "creates", P_PATH, .help = "Skip the task if this path exists." },
	{ "include", P_LIST, .help = "Unpack only these members." },
	{ "exclude", P_LIST, .help = "Leave out the members that match these patterns." },
	{ "extra_opts", P_LIST,
	  .help = "Further words for tar or unzip, such as --strip-components=1." },
	{ "keep_newer", P_BOOL, .fallback = "false",
	  .help = "Leave a file that is not older than the archive's." },
	{ "list_files", P_BOOL, .fallback = "false", .help = "Return the members' names." },
	{ "validate_certs", P_BOOL, .fallback = "true",
	  .help = "Check an https server's certificate." },
	{ "decrypt", P_BOOL, .fallback = "true", .help = "Decrypt an archive that is a vault." },
	{ "io_buffer_size", P_INT,
	  .help = "Has no effect: the host's tools choose their buffers." },
	{ 0 },
};

static const struct returned returns[] = {
	{ "dest", "The directory; likewise its mode, owner, group, uid, gid, size and state." },
	{ "src", "The archive." },
	{ "handler", "ZipArchive, TgzArchive, or TarArchive for any other." },
	{ "files", "With list_files, the members' names." },
	{ 0 },
};

const struct module module_unarchive = {
	.name = "unarchive",
	.summary = "Unpack a tar or zip archive on the host.",
	.notes = "The host needs tar (GNU's or BusyBox's) or unzip. The archive is unpacked in a "
		 "hidden directory in dest, and only what differs is renamed into place, so dest "
		 "must "
		 "be writable and have room. `creates` spares that work. Check mode skips a tar "
		 "archive, as in Ansible, but `prov plan` compares it. Unlike in Ansible, a link "
		 "in dest where the archive has a "
		 "directory is kept; if it leads out of dest the task fails, unless extra_opts has "
		 "--keep-directory-symlink. Options that write elsewhere or make backups are "
		 "refused, and `extract_results` is not returned.",
	.example = "- unarchive:\n"
		   "    src: /tmp/app.tar.gz\n"
		   "    dest: /opt/app\n"
		   "    remote_src: true\n"
		   "    extra_opts: [--strip-components=1]\n",
	.params = params,
	.shared_params = file_params,
	.if_missing = "src (or content) and dest are required",
	.returns = returns,
	.run = run,
};
