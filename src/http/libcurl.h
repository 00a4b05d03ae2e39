/* libcurl's functions, which may be called once http_load() has succeeded. */
#ifndef PROV_HTTP_LIBCURL_H
#define PROV_HTTP_LIBCURL_H

#include <curl/curl.h>

/* clang-format off */
#define LIBCURL_FUNCTIONS(F) \
	F(global_init) F(getdate) F(free) F(slist_append) F(slist_free_all) \
	F(easy_init) F(easy_reset) F(easy_cleanup) F(easy_setopt) F(easy_getinfo) \
	F(easy_strerror) F(multi_init) F(multi_cleanup) F(multi_add_handle) F(multi_remove_handle) \
	F(multi_perform) F(multi_poll) F(multi_info_read) F(url) F(url_cleanup) \
	F(url_set) F(url_get) F(url_strerror)
/* clang-format on */

#undef curl_easy_getinfo
#undef curl_easy_setopt
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name */
#define LIBCURL_MEMBER(name) __typeof__(curl_##name) *name;

extern struct libcurl {
	LIBCURL_FUNCTIONS(LIBCURL_MEMBER)
} libcurl;

#endif
