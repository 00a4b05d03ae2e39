#include "modules/services/manager.h"

#include "base/words.h"

#include <string.h>

#define PAUSE_MAX_SECONDS 86400

bool service_check_name(struct call *call)
{
	const char *name = arg_c(call, "name"), *pattern = name ? strpbrk(name, "*?[") : NULL;

	if (pattern)
		return call_fail_arg(call, "name",
		                     "This module does not currently support using glob patterns, "
		                     "found '%c' in service name: %s",
		                     *pattern, name);
	if (name && strlen(name) != arg_str(call, "name").len)
		return call_fail_arg(call, "name", "a service's name cannot hold a NUL byte");
	return true;
}

bool service_manage(struct call *call, const struct manager *manager)
{
	struct query queries[MANAGER_QUERIES] = { 0 };

	if (!service_check_name(call))
		return false;
	manager->ask(call, queries);
	return tool_ask(call, queries, MANAGER_QUERIES) && manager->settle(call, queries);
}

bool service_fail_missing(struct call *call)
{
	return call_fail_arg(call, "name", "Could not find the requested service %s: host",
	                     arg_c(call, "name"));
}

const char *service_processes_script(const struct call *call)
{
	if (arg_str(call, "pattern").len == 0)
		return NULL;
	/* Small hosts have no ps. */
	return "for file in /proc/[0-9]*/cmdline; do printf '%s\\0' \"$file\"; done |"
	       " xargs -0 cat 2>/dev/null | tr '\\0' ' '";
}

bool service_add_arguments(struct call *call, struct value *argv)
{
	struct value *words =
		value_in(call->arena, words_split(arg_str(call, "arguments"), false, call->error));

	if (!words)
		return error_place(call->error, arg_loc(call, "arguments"));
	list_extend(argv, words);
	return true;
}

bool service_pause(struct call *call)
{
	int64_t seconds = arg_int(call, "sleep");

	if (call->check || seconds <= 0)
		return true;
	return call_sleep(call, (seconds < PAUSE_MAX_SECONDS ? seconds : PAUSE_MAX_SECONDS) * 1000);
}
