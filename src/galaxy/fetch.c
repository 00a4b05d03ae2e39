#include "galaxy/fetch.h"

#include "base/file.h"
#include "base/process.h"
#include "galaxy/extract.h"
#include "http/options.h"

#define GIT(installer, folder, ...)                                                                \
	run_git(installer, folder, (const char *const[]){ "git", __VA_ARGS__, NULL })

void installer_say(const struct installer *installer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (installer->options->progress)
		installer->options->progress(
			arena_own(installer->arena, xvasprintf(format, arguments)));
	va_end(arguments);
}

bool installer_get(const struct installer *installer, const char *url, bool keep_encoding,
                   struct str *body)
{
	struct http_request request = { .url = url,
		                        .tls.insecure = installer->options->ignore_certs,
		                        .proxies = http_own_proxies(),
		                        .keep_encoding = keep_encoding,
		                        .retry.attempts = 3 };
	struct http_response response;

	if (!http_send(installer->arena, &request, &response, installer->error))
		return false;
	*body = response.body;
	return http_succeeded(&response) ||
	       http_fail(&request, &response, STR(""), installer->error);
}

static bool download(struct installer *installer, const char *url, const char *path)
{
	struct str archive;

	installer_say(installer, "- downloading role from %s", url_shown(installer->arena, url));
	return installer_get(installer, url, true, &archive) &&
	       file_replace(path, archive, 0600, installer->error);
}

static bool run_git(struct installer *installer, const char *folder, const char *const *argv)
{
	struct process git = { argv, folder, arena_buf(installer->arena),
		               arena_buf(installer->arena) };
	int status;

	if (!process_run(&git, &status, installer->error))
		return error_hint(installer->error, "roles from git need the package git");
	return status == 0 ||
	       error_set(installer->error, "git failed: %.*s", STR_FMT(str_trim(buf_str(git.err))));
}

/* `git archive` leaves out what the repository marks as export-ignore. */
static bool fetch_from_git(struct installer *installer, const struct requirement *role,
                           const char *folder, const char *scratch)
{
	bool keeps = installer->options->keep_scm_meta;
	const char *clone = keeps ? folder : arena_printf(installer->arena, "%s.git", scratch);
	const char *source = role->source;

	if (installer->options->ignore_certs
	            ? !GIT(installer, NULL, "-c", "http.sslVerify=false", "clone", "-q", "--",
	                   source, clone)
	            : !GIT(installer, NULL, "clone", "-q", "--", source, clone))
		return false;
	if (role->version && !GIT(installer, clone, "checkout", "-q", role->version, "--"))
		return false;
	return keeps || (GIT(installer, clone, "archive", "--format=tar", "-o", scratch, "HEAD") &&
	                 extract_archive(scratch, folder, installer->error));
}

bool fetch_role(struct installer *installer, struct requirement *role, const char *folder,
                const char *scratch)
{
	struct str path = str_c(role->source);
	const char *url = role->source;

	if (role->origin == ORIGIN_GIT)
		return fetch_from_git(installer, role, folder, scratch);
	if (role->origin == ORIGIN_FILE) {
		const char *file = str_take_prefix(&path, "file://")
		                           ? url_decode(installer->arena, path)
		                           : path.ptr;

		if (file_is_regular(file))
			return extract_archive(file, folder, installer->error);
		error_format(installer->error, ERROR_GENERAL, NO_LOC, "there is no archive %s",
		             file);
		return error_hint(installer->error, "for a git repository, add `scm: git`");
	}
	if (role->origin == ORIGIN_GALAXY && !(url = server_find_role(installer, role)))
		return false;
	return download(installer, url, scratch) &&
	       extract_archive(scratch, folder, installer->error);
}
