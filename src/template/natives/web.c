/* The request behind the url lookup. */
#include "base/file.h"
#include "base/path.h"
#include "base/secret.h"
#include "http/options.h"
#include "template/native.h"

#include <stdlib.h>

static void use_netrc(struct arena *arena, struct http_request *request)
{
	const char *path = getenv("NETRC");
	struct buf *text = arena_buf(arena);
	struct error ignored;

	if (file_read(path ? path : path_expand_home(arena, "~/.netrc"), text, &ignored))
		http_use_netrc(arena, buf_str(text), request);
}

/* read_url(options) -> the body. The options are named as the uri module's. */
static struct value *native_read_url(struct native_call *call)
{
	const struct value *options = call->args[0];
	struct http_response response;
	struct http_request request;

	if (!http_from_options(call->arena, options, &request, call->error))
		return NULL;
	secret_add(str_c(request.password));
	request.time_limit = HTTP_DEFAULT_TIME_LIMIT;
	request.tls.ca.file = value_c(map_get(options, "ca_path"));
	if (!request.tls.ca.file)
		request.tls.ca.file = getenv("SSL_CERT_FILE");
	if (!request.proxies.except)
		request.proxies = http_own_proxies();
	if (value_truthy(map_get(options, "use_netrc")))
		use_netrc(call->arena, &request);
	if (!http_send(call->arena, &request, &response, call->error))
		return NULL;
	if (http_succeeded(&response))
		return value_string(response.body);
	http_fail(&request, &response, STR(""), call->error);
	return NULL;
}

const struct native natives_web[] = {
	{ "read_url", native_read_url, .blocks = true },
	{ 0 },
};
