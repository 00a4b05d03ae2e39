#include "galaxy/fetch.h"

#include "base/file.h"
#include "base/process.h"
#include "galaxy/extract.h"

#include <stdlib.h>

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

static const char *either_variable(const char *name, const char *other)
{
	return getenv(name) ? getenv(name) : getenv(other);
}

struct http_request installer_request(const struct installer *installer, const char *url)
{
	return (struct http_request){ .url = url,
		                      .tls.insecure = installer->options->ignore_certs,
		                      .proxies = { either_variable("http_proxy", "HTTP_PROXY"),
		                                   either_variable("https_proxy", "HTTPS_PROXY"),
		                                   .except = either_variable("no_proxy",
		                                                             "NO_PROXY") },
		                      .retry.attempts = 3 };
}

static bool download(struct installer *installer, const char *url, const char *path)
{
	struct http_request request = installer_request(installer, url);
	struct http_response response;

	installer_say(installer, "- downloading role from %s", url_shown(installer->arena, url));
	request.keep_encoding = true;
	if (!http_send(installer->arena, &request, &response, installer->error))
		return false;
	if (!http_succeeded(&response))
		return http_fail(&request, &response, STR(""), installer->error);
	return file_replace(path, response.body, 0600, installer->error);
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
