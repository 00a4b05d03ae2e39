#include "http/options.h"

#include "base/convert.h"
#include "base/secret.h"
#include "http/url.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool read_redirects(struct arena *arena, const struct value *given, enum http_redirects *out,
                           struct error *error)
{
	struct str word = str_c(given ? value_text(arena, given) : "urllib2");

	if (str_in_words(word, "all,yes,True"))
		*out = HTTP_FOLLOW_ALL;
	else if (str_in_words(word, "none,no,False"))
		*out = HTTP_FOLLOW_NONE;
	else if (str_is(word, "safe"))
		*out = HTTP_FOLLOW_SAFE;
	else if (str_is(word, "urllib2"))
		*out = HTTP_FOLLOW_URLLIB;
	else
		return error_set(error,
		                 "follow_redirects must be all, none, safe or urllib2, not %s",
		                 word.ptr);
	return true;
}

static const char *joined_ciphers(struct arena *arena, const struct value *list)
{
	struct buf *out = arena_buf(arena);

	LIST_EACH (cipher, list)
		buf_printf(out, "%s%s", out->len ? ":" : "", value_text(arena, cipher));
	return out->len ? buf_c(out) : NULL;
}

static void add_headers(struct arena *arena, const struct value *options, struct http_request *out)
{
	const char *agent = value_c(map_get(options, "http_agent"));

	if (agent)
		http_set_header(arena, out, "User-Agent", agent);
	if (value_truthy(map_get(options, "force")))
		http_set_header(arena, out, "Cache-Control", "no-cache");
	MAP_EACH (header, map_get(options, "headers")) {
		const char *name = value_text(arena, header->key);

		http_set_header(arena, out, name, "");
		/* As a value again, so that a NUL byte in it is still seen and refused. */
		map_set((struct value *)out->headers, name,
		        value_is(header->value, V_STRING)
		                ? value_retain(header->value)
		                : value_cstring(value_text(arena, header->value)));
	}
}

static void hide_password(struct arena *arena, const char *text)
{
	struct error ignored;
	struct url url;

	if (text && strchr(text, '@') && url_parse(arena, NULL, text, &url, &ignored))
		secret_add(str_c(url.password));
}

bool http_from_options(struct arena *arena, const struct value *options, struct http_request *out,
                       struct error *error)
{
	const char *user = value_c(map_get(options, "url_username"));
	double timeout = 0;

	value_to_double(map_get(options, "timeout"), &timeout);
	*out = (struct http_request){
		.url = value_c(map_get(options, "url")),
		.user = user && *user ? user : NULL,
		.password = value_c(map_get(options, "url_password")),
		.login_when_asked = !value_truthy(map_get(options, "force_basic_auth")),
		.tls.insecure = !value_truthy(map_get(options, "validate_certs")),
		.tls.ciphers = joined_ciphers(arena, map_get(options, "ciphers")),
		.proxies.except = value_truthy(map_get(options, "use_proxy")) ? NULL : "*",
		.unix_socket = value_c(map_get(options, "unix_socket")),
		/* These often test a service, so an old connection to it must not answer. */
		.fresh = true,
		.unredirected = map_get(options, "unredirected_headers"),
		.keep_encoding = !value_truthy(map_get(options, "decompress")),
		.timeout = (int)ceil(fmax(1, fmin(timeout, INT_MAX))),
		.time_limit = HTTP_NO_TIME_LIMIT,
	};
	if (value_truthy(map_get(options, "use_gssapi")))
		return error_of(error, ERROR_UNSUPPORTED, NO_LOC, "use_gssapi is not supported");
	hide_password(arena, out->url);
	add_headers(arena, options, out);
	return read_redirects(arena, map_get(options, "follow_redirects"), &out->redirects, error);
}

bool http_read_proxies(bool (*variable)(void *state, const char *name, const char **out),
                       void *state, struct http_proxies *out)
{
	const struct {
		const char *name, *other, **text;
	} wanted[] = {
		{ "http_proxy", "HTTP_PROXY", &out->http },
		{ "https_proxy", "HTTPS_PROXY", &out->https },
		{ "ftp_proxy", "FTP_PROXY", &out->ftp },
		{ "no_proxy", "NO_PROXY", &out->except },
	};

	for (size_t i = 0; i < COUNT_OF(wanted); i++)
		if (!variable(state, wanted[i].name, wanted[i].text) ||
		    (!*wanted[i].text && !variable(state, wanted[i].other, wanted[i].text)))
			return false;
	return true;
}

static bool own_variable(void *unused, const char *name, const char **out)
{
	(void)unused;
	*out = getenv(name);
	return true;
}

struct http_proxies http_own_proxies(void)
{
	struct http_proxies proxies;

	http_read_proxies(own_variable, NULL, &proxies);
	return proxies;
}

/* The next word of a .netrc file, which may be in double quotes. NULL at the end. */
static const char *netrc_word(struct arena *arena, struct str *rest)
{
	struct buf *word = arena_buf(arena);
	const char *ends;
	size_t at = 0;

	*rest = str_trim_left(*rest, " \t\r\n");
	if (rest->len == 0)
		return NULL;
	ends = str_take_prefix(rest, "\"") ? "\"" : " \t\r\n";
	for (; at < rest->len && !char_in(rest->ptr[at], ends); at++) {
		at += rest->ptr[at] == '\\' && at + 1 < rest->len;
		buf_add_char(word, rest->ptr[at]);
	}
	*rest = str_from(*rest, at + (*ends == '"'));
	return buf_c(word);
}

static void read_netrc(struct arena *arena, struct str rest, const char *host,
                       struct http_request *request)
{
	bool ours = false;
	struct str line;

	for (const char *word; (word = netrc_word(arena, &rest));) {
		struct str key = str_c(word);
		const char *text;

		if (*word == '#') {
			str_next_line(&rest, &line);
			continue;
		}
		if (ours && str_in_words(key, "machine,default"))
			return;
		text = str_is(key, "default") ? host : netrc_word(arena, &rest);
		if (str_in_words(key, "machine,default"))
			ours = str_is_nocase(str_c(text), host);
		else if (ours && str_in_words(key, "login,user"))
			request->user = text;
		else if (ours && str_is(key, "password"))
			request->password = text;
	}
}

void http_use_netrc(struct arena *arena, struct str netrc, struct http_request *request)
{
	struct error ignored;
	struct url url;

	if (netrc.len == 0 || request->user ||
	    !url_parse(arena, NULL, request->url, &url, &ignored) || *url.user)
		return;
	read_netrc(arena, str_skip_bom(netrc), url.host, request);
	if (!request->user)
		return;
	request->login_when_asked = false;
	secret_add(str_c(request->password));
}
