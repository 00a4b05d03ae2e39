#include "http/libcurl.h"

#include "base/libraries.h"
#include "http/http.h"

#include <dlfcn.h>
#include <pthread.h>

struct libcurl libcurl;

static const char *load_problem;

static void *find(void *library, const char *name)
{
	void *function = dlsym(library, name);

	if (!function && !load_problem)
		load_problem = xasprintf(LIBCURL_FILE " lacks %s", name);
	return function;
}

static void load(void)
{
	void *library = dlopen(LIBCURL_FILE, RTLD_LAZY);

	if (!library) {
		load_problem = xstrdup(dlerror());
		return;
	}
#define FIND(name) libcurl.name = (__typeof__(libcurl.name))find(library, "curl_" #name);
	LIBCURL_FUNCTIONS(FIND)
	if (!load_problem && libcurl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
		load_problem = "it does not start";
}

bool http_load(struct error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	if (!load_problem)
		return true;
	error_format(error, ERROR_GENERAL, NO_LOC, "cannot load libcurl: %s", load_problem);
	return error_hint(error,
	                  "Install libcurl 7.80 or later (libcurl4 on Debian) where prov runs.");
}
