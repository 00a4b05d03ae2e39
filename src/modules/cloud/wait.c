#include "modules/cloud/wait.h"

#include "base/clock.h"
#include "base/warning.h"

#include <string.h>

enum { REPEAT_SECONDS = 60, LONG_WAIT_MS = 2000 };

struct wait wait_begin(struct api *api)
{
	return (struct wait){ api, clock_ms() + api->wait_ms, .said = "" };
}

bool wait_sleep(struct call *call, int64_t milliseconds)
{
	/* Meanwhile the pool keeps the host's connection alive. */
	if (call->target)
		target_finish(call->target);
	if (!clock_sleep(clock_earlier(milliseconds, call->deadline - clock_ms())) ||
	    cancel_requested())
		return error_of(call->error, ERROR_CANCELLED, NO_LOC, "interrupted");
	return clock_ms() < call->deadline ||
	       error_of(call->error, ERROR_TIMEOUT, NO_LOC, "the task's timeout has passed");
}

/* A pipe, such as Terraform's, shows no progress unless it is asked for. */
static void warn_if_long(struct wait *wait, int64_t left, const char *what)
{
	const struct api *api = wait->api;

	if (wait->has_warned || api->wait_ms - left + api->poll_ms < LONG_WAIT_MS)
		return;
	warn_at(NO_LOC, "waiting up to %g s for %s", (double)api->wait_ms / 1000, what);
	wait->has_warned = true;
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
	warn_if_long(wait, left, what);
	return wait_sleep(call, clock_earlier(wait->api->poll_ms, left)) ||
	       error_prefix(call->error, "while waiting for %s", what);
}
