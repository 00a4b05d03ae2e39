#include "modules/cloud/wait.h"

#include "base/clock.h"

#include <string.h>

enum { REPEAT_SECONDS = 60 };

struct wait wait_begin(struct api *api)
{
	return (struct wait){ api, clock_ms() + api->wait_ms, .said = "" };
}

bool wait_for(struct wait *wait, const char *format, ...)
{
	struct call *call = wait->api->call;
	int64_t left = wait->deadline - clock_ms();
	const char *what;
	va_list arguments;

	va_start(arguments, format);
	what = arena_own(call->arena, xvasprintf(format, arguments));
	va_end(arguments);
	if (left <= 0) {
		call_fail(call, "gave up after %g s of waiting for %s",
		          (double)wait->api->wait_ms / 1000, what);
		return error_hint(call->error,
		                  "run it again to go on waiting, or raise wait_timeout");
	}
	if (strcmp(what, wait->said) != 0 || clock_ms() >= wait->next_word) {
		call->controller->progress(call, arena_printf(call->arena, "waiting for %s", what));
		wait->said = what;
		wait->next_word = clock_after(REPEAT_SECONDS);
	}
	return call_sleep(call, clock_earlier(wait->api->poll_ms, left)) ||
	       error_prefix(call->error, "while waiting for %s", what);
}
