#include "modules/network/checksum.h"

#include "base/digest.h"
#include "base/path.h"

#include <ctype.h>
#include <string.h>

/* Each has a tool of that name, with "sum" at its end. */
static const char host_algorithms[] = "md5,sha1,sha224,sha256,sha384,sha512";

/* People paste them with spaces and invisible characters. */
static bool read_digits(struct call *call, struct str text, struct checksum *checksum)
{
	struct buf *digits = arena_buf(call->arena);

	for (size_t i = 0; i < text.len; i++)
		if (isalnum((unsigned char)text.ptr[i]))
			buf_add_char(digits, (char)tolower((unsigned char)text.ptr[i]));
	checksum->digits = buf_c(digits);
	return (digits->len > 0 && strspn(checksum->digits, "0123456789abcdef") == digits->len) ||
	       call_fail_arg(call, "checksum", "The checksum format is invalid");
}

bool checksum_from_args(struct call *call, struct checksum *out)
{
	char ignored[DIGEST_HEX_SIZE];
	struct str algorithm, rest;

	*out = (struct checksum){ 0 };
	if (arg_str(call, "checksum").len == 0)
		return true;
	if (!str_split(arg_str(call, "checksum"), ':', &algorithm, &rest))
		return call_fail_arg(
			call, "checksum",
			"The checksum parameter has to be in format <algorithm>:<checksum>");
	out->algorithm = arena_dup(call->arena, algorithm);
	if (!digest_hex(out->algorithm, STR(""), ignored))
		return call_fail_arg(call, "checksum",
		                     "'%s' is not a known algorithm, such as sha256",
		                     out->algorithm);
	if (!url_has_scheme(rest.ptr))
		return read_digits(call, rest, out);
	out->list_url = rest.ptr;
	return true;
}

/* "DIGITS  NAME", "DIGITS *./NAME" or "SHA256 (NAME) = DIGITS". */
static void split_entry(struct str line, struct str *digits, struct str *name)
{
	size_t open = str_find(line, STR(" (")), close = str_find(line, STR(") = "));

	if (open < close && close != STR_NOT_FOUND) {
		*name = str_slice(line, open + 2, close);
		*digits = str_from(line, close + 4);
	} else {
		str_next_word(&line, digits);
		*name = str_trim_left(line, " \t*");
	}
	*name = str_trim_left(*name, "./");
}

static bool find_in_list(struct call *call, struct checksum *checksum, struct str list,
                         const char *url)
{
	struct str wanted = str_c(path_basename(url_shown(call->arena, url)));
	struct str plain = str_c(download_name(call->arena, url));

	list = str_trim(str_skip_bom(list));
	for (struct str line, rest = list; str_next_line(&rest, &line);) {
		struct str digits = { 0 }, name;

		split_entry(str_trim(line), &digits, &name);
		if (digits.len == list.len ||
		    (name.len > 0 && (str_eq(name, wanted) || str_eq(name, plain))))
			return read_digits(call, digits, checksum);
	}
	return call_fail(call, "Unable to find a checksum for file '%s' in '%s'", wanted.ptr,
	                 url_shown(call->arena, checksum->list_url));
}

static bool is_same_origin(struct call *call, const char *one, const char *other)
{
	struct error ignored;
	struct url from, to;

	return url_parse(call->arena, NULL, one, &from, &ignored) &&
	       url_parse(call->arena, NULL, other, &to, &ignored) &&
	       url_shares_credentials(&from, &to);
}

bool checksum_resolve(struct call *call, struct checksum *checksum,
                      const struct http_request *request)
{
	struct download download = { *request };
	struct str list;

	if (!checksum->list_url)
		return true;
	download.request.url = checksum->list_url;
	/* A login from .netrc belongs to the file's host alone. */
	if (!arg(call, "url_username") && request->user &&
	    !is_same_origin(call, request->url, checksum->list_url))
		download.request.user = download.request.password = NULL;
	return download_to_memory(call, &download, &list) &&
	       find_in_list(call, checksum, list, request->url);
}

struct host_file checksum_ask(const struct checksum *checksum, const char *path)
{
	if (!str_in_words(str_c(checksum->algorithm), host_algorithms))
		return (struct host_file){ path, INSPECT_NO_STAT };
	return (struct host_file){ path, INSPECT_NO_STAT | INSPECT_CHECKSUM,
		                   .algorithm = checksum->algorithm };
}

static bool add_to_digest(void *digest, struct str data, struct error *error)
{
	(void)error;
	digest_add(digest, data);
	return true;
}

const char *checksum_of(struct call *call, const struct checksum *checksum,
                        const struct host_file *file)
{
	struct digest *digest;
	char *digits;
	bool ok;

	if (file->checksum)
		return file->checksum;
	digest = digest_begin(checksum->algorithm);
	digits = arena_alloc(call->arena, DIGEST_HEX_SIZE);
	ok = file_download(call->target, file->path, add_to_digest, digest, call->error);
	digest_end(digest, digits);
	return ok ? digits : NULL;
}
