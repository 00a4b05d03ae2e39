#include "modules/network/web.h"

#include "base/path.h"
#include "http/options.h"

#include <string.h>
#include <time.h>

#define NETRC_MAX_BYTES ((uint64_t)1 << 20)

static bool ask_for_netrc(struct call *call, struct host_file *netrc)
{
	*netrc = (struct host_file){ .want = INSPECT_NO_STAT | INSPECT_CONTENT,
		                     .content_limit = NETRC_MAX_BYTES };
	if (!host_variable(call, "NETRC", &netrc->path))
		return false;
	if (!netrc->path)
		netrc->path = target_expand(call->target, "~/.netrc", call->error);
	return netrc->path != NULL;
}

bool web_begin(struct call *call, struct vec *files, struct http_request *out)
{
	struct host_file *netrc = ARENA_NEW(call->arena, struct host_file);

	if (!http_from_options(call->arena, call->args, out, call->error))
		return false;
	if (arg_bool(call, "use_netrc") && !out->user) {
		if (!ask_for_netrc(call, netrc))
			return false;
		vec_push(files, netrc);
	}
	if (!file_inspect_all(call->target, files, call->error))
		return false;
	http_use_netrc(call->arena, netrc->content, out);
	return true;
}

static bool read_pem(struct call *call, const char *name, struct http_pem *out)
{
	const char *path = arg_filled(call, name);

	return !path || host_read(call, path, &out->text) || error_prefix(call->error, "%s", name);
}

bool web_add_certificates(struct call *call, struct http_request *request)
{
	return read_pem(call, "ca_path", &request->tls.ca) &&
	       read_pem(call, "client_cert", &request->tls.certificate) &&
	       read_pem(call, "client_key", &request->tls.key);
}

void web_if_newer(struct call *call, struct http_request *request, const struct host_file *file)
{
	time_t modified = (time_t)file->stat.modified.seconds;
	char date[64];
	struct tm utc;

	if (arg_bool(call, "force") || http_header(request->headers, "If-Modified-Since") ||
	    !gmtime_r(&modified, &utc))
		return;
	strftime(date, sizeof(date), "%a, %d %b %Y %H:%M:%S GMT", &utc);
	http_set_header(call->arena, request, "If-Modified-Since", date);
}

/* Takes a parameter's value, which may be in quotes, and the semicolon after it. */
static struct str take_value(struct str *rest)
{
	struct str value = { 0 }, more;

	*rest = str_trim(*rest);
	if (!str_take_prefix(rest, "\"")) {
		str_next_field(rest, ';', &value);
		return str_trim(value);
	}
	str_next_field(rest, '"', &value);
	str_next_field(rest, ';', &more);
	return value;
}

const char *web_header_parameter(struct arena *arena, const char *header, const char *name)
{
	struct str rest = str_c(header), key;

	str_next_field(&rest, ';', &key);
	while (str_next_field(&rest, '=', &key)) {
		struct str value = take_value(&rest);

		if (str_is_nocase(str_trim(key), name))
			return arena_dup(arena, value);
	}
	return NULL;
}

static const char *offered_name(struct arena *arena, const struct http_response *response)
{
	const char *header = http_header(response->headers, "content-disposition");
	const char *name = web_header_parameter(arena, header, "filename");
	const char *encoded = web_header_parameter(arena, header, "filename*");

	if (!name && encoded && strrchr(encoded, '\''))
		return url_decode(arena, str_c(strrchr(encoded, '\'') + 1));
	return name ? name : "";
}

const char *web_file_name(struct arena *arena, const struct http_response *response)
{
	const char *name = path_basename(offered_name(arena, response));
	const char *shown = url_shown(arena, response->url);

	if (!*name && strchr(strstr(shown, "://") + 3, '/'))
		name = path_basename(shown);
	return *name && !str_in_words(str_c(name), ".,..") ? name : "index.html";
}

const char *web_summary(struct arena *arena, const struct http_response *response)
{
	const char *length = http_header(response->headers, "content-length");

	if (http_succeeded(response))
		return arena_printf(arena, "OK (%s bytes)", length ? length : "unknown");
	return arena_printf(arena, "HTTP Error %d: %s", response->status, response->reason);
}
