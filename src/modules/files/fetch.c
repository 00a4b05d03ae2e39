#include "base/digest.h"
#include "base/file.h"
#include "base/path.h"
#include "module_utils/files/source.h"
#include "target/change.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define OWN_FILES "/proc/self/fd"

struct download {
	const char *path;
	int fd;
	struct digest *digest;
};

/* `src` may have come from the host, by way of a variable: it must not lead out of `dest`. */
static const char *local_path(struct call *call, const char *src)
{
	struct arena *arena = call->arena;
	const char *playbook_directory =
		value_c(list_at(call->search_path, list_len(call->search_path) - 1));
	const char *dest = path_expand_home(arena, arg_c(call, "dest")), *path;
	bool is_directory = str_has_suffix(str_c(dest), "/");

	dest = path_absolute(arena,
	                     path_join(arena, playbook_directory ? playbook_directory : "", dest));
	if (arg_bool(call, "flat") && !is_directory)
		return dest;
	if (!arg_bool(call, "flat"))
		dest = arena_printf(arena, "%s/%s", dest, call->host);
	dest = path_normalize(arena, dest);
	path = path_normalize(arena,
	                      arena_printf(arena, "%s/%s", strcmp(dest, "/") == 0 ? "/." : dest,
	                                   arg_bool(call, "flat") ? path_basename(src) : src));
	if (path_is_within(path, dest) && strcmp(path, dest) != 0 &&
	    !str_contains(str_c(arena_printf(arena, "/%s/", call->host)), "/../"))
		return path;
	call_fail_arg(call, "src",
	              "Detected directory traversal, expected to be contained in '%s' "
	              "but got '%s'",
	              dest, path);
	return NULL;
}

static bool fail_writing(const char *path, struct error *error)
{
	return error_set(error, "cannot write %s: %s", path, strerror(errno));
}

static bool store(void *state, struct str data, struct error *error)
{
	struct download *download = state;

	digest_add(download->digest, data);
	return file_write_fd(download->fd, data) || fail_writing(download->path, error);
}

static bool receive(struct call *call, const struct host_file *file, struct download *download)
{
	char hex[DIGEST_HEX_SIZE];
	struct stat old;
	bool ok;

	if (stat(download->path, &old) == 0 && fchmod(download->fd, old.st_mode & 0777) != 0)
		return fail_writing(download->path, call->error);
	download->digest = digest_begin("sha1");
	ok = file_download(call->target, file->path, store, download, call->error);
	digest_end(download->digest, hex);
	if (!ok)
		return false;
	result_text(call, "checksum", hex);
	result_text(call, "remote_checksum", file->checksum);
	result_set(call, "remote_md5sum", value_null());
	if (arg_bool(call, "validate_checksum") && strcmp(hex, file->checksum) != 0)
		return call_fail(call, "checksum mismatch: %s changed while it was read",
		                 file->path);
	return true;
}

/* A file without a name goes with prov, however that ends. Not every file system has them. */
static int open_nameless(const char *directory)
{
	return file_exists(OWN_FILES) ? open(directory, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666)
	                              : -1;
}

static bool give_name(struct call *call, const struct download *download, const char *name)
{
	const char *file = arena_printf(call->arena, OWN_FILES "/%d", download->fd);

	return linkat(AT_FDCWD, file, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0 ||
	       fail_writing(download->path, call->error);
}

static bool download_to(struct call *call, const struct host_file *file, const char *path)
{
	const char *directory = path_dirname(call->arena, path);
	const char *temporary = path_join(call->arena, directory, temporary_name(call->arena));
	struct download download = { .path = path };
	bool ok, is_nameless;

	if (!file_make_directories(directory, 0777, call->error))
		return false;
	download.fd = open_nameless(directory);
	is_nameless = download.fd >= 0;
	if (!is_nameless)
		download.fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (download.fd < 0)
		return fail_writing(path, call->error);
	ok = receive(call, file, &download) &&
	     (!is_nameless || give_name(call, &download, temporary));
	if (close(download.fd) != 0 || (ok && rename(temporary, path) != 0))
		ok = fail_writing(path, call->error);
	if (!ok)
		unlink(temporary);
	return ok;
}

static bool report_missing(struct call *call, const struct host_file *file)
{
	const char *problem = "the remote file does not exist";

	if (file->is_directory)
		problem = "remote file is a directory, fetch cannot work on directories";
	else if (file->resolves || file_absence(file) == EACCES)
		problem = "unable to read the remote file";
	if (arg_bool(call, "fail_on_missing"))
		return call_fail(call, "%s: %s", problem, file->path);
	result_set(call, "msg", value_printf("%s, not transferring, ignored", problem));
	return true;
}

static bool fetch(struct call *call, const struct host_file *file, struct source local)
{
	const char *path = local.path;

	if (file_is_directory(path))
		return arg_bool(call, "flat") && !str_has_suffix(arg_str(call, "dest"), "/")
		               ? call_fail_arg(call, "dest",
		                               "dest is an existing directory; end it with a slash "
		                               "to fetch into it")
		               : call_fail_arg(call, "dest",
		                               "calculated dest '%s' is an existing directory",
		                               path);
	if (file_is_regular(path) && !source_checksum(call, &local))
		return false;
	result_text(call, "dest", path);
	result_text(call, "checksum", local.checksum);
	if (!str_is(str_c(local.checksum), file->checksum)) {
		if (!download_to(call, file, path))
			return false;
		result_changed(call);
		local = (struct source){ .path = path };
	}
	result_text(call, "md5sum", source_digest(call, &local, "md5"));
	return true;
}

/* The copy that is already here is hashed while the host hashes its own. */
static struct source start_local(struct call *call, const char *path)
{
	struct source local = { .path = path };

	if (path && file_is_regular(path) && source_of_file(call, path, false, &local)) {
		source_digest_start(call, &local, "sha1");
		source_digest_start(call, &local, "md5");
	}
	return local;
}

static bool run(struct call *call)
{
	struct host_file file = { .path = arg_c(call, "src"),
		                  .want = INSPECT_NO_STAT | INSPECT_CHECKSUM };
	struct source local;

	if (call->check)
		return result_not_run(call, "check mode not (yet) supported for this module");
	local = start_local(call, local_path(call, file.path));
	if (!file_inspect(call->target, FILES(&file), call->error))
		return false;
	result_text(call, "file", file.path);
	if (!file.checksum)
		return report_missing(call, &file);
	return local.path && fetch(call, &file, local);
}

static const struct param params[] = {
	{ "src", P_PATH, .required = true, .help = "The file on the host." },
	{ "dest", P_STR, .required = true,
	  .help = "A directory here, from the playbook's. The file goes to dest/HOST/src." },
	{ "flat", P_BOOL, .fallback = "false",
	  .help = "dest is the file itself or, with a final slash, its directory." },
	{ "fail_on_missing", P_BOOL, .fallback = "true", .help = "Fail if src cannot be read." },
	{ "validate_checksum", P_BOOL, .fallback = "true",
	  .help = "Fail if what arrives is not what the host had hashed." },
	{ 0 },
};

static const struct returned returns[] = {
	{ "dest", "The file here." },
	{ "file", "The file on the host." },
	{ "checksum", "The SHA-1 of the content; md5sum has its MD5." },
	{ 0 },
};

const struct module module_fetch = {
	.name = "fetch",
	.summary = "Copy a file from the host to this machine.",
	.notes = "Check mode skips it. A src whose .. would lead out of the host's directory under "
		 "dest is refused.",
	.example = "- fetch:\n"
		   "    src: /etc/hostname\n"
		   "    dest: collected\n",
	.params = params,
	.if_missing = "src and dest are required",
	.returns = returns,
	.flags = MODULE_LENIENT,
	.run = run,
};
