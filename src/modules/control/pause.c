#include "module_utils/call.h"

#include "base/clock.h"
#include "base/convert.h"
#include "base/prompt.h"
#include "base/secret.h"

#include <math.h>
#include <time.h>

static void result_now(struct call *call, const char *key)
{
	struct buf *text = arena_buf(call->arena);
	struct timespec now;
	struct tm local;

	clock_gettime(CLOCK_REALTIME, &now);
	localtime_r(&now.tv_sec, &local);

	struct moment moment = { (now.tv_sec + local.tm_gmtoff) * 1000000LL + now.tv_nsec / 1000 };

	value_add_text(text, value_in(call->arena, value_moment(V_DATETIME, moment)));
	result_str(call, key, buf_str(text));
}

static bool wait_for_time(struct call *call)
{
	double seconds = arg(call, "minutes") ? arg(call, "minutes")->number * 60
	                                      : arg(call, "seconds")->number;

	if (call->is_plan)
		return true;
	seconds = seconds >= 1 ? floor(fmin(seconds, 1e9)) : 1;
	call->controller->progress(call, arena_printf(call->arena, "Pausing for %.0f seconds%s%s",
	                                              seconds, arg(call, "prompt") ? ": " : "",
	                                              arg_str(call, "prompt").ptr));

	int64_t wanted = (int64_t)seconds * 1000;
	int64_t allowed = call->deadline == NO_DEADLINE ? wanted : call->deadline - clock_ms();

	if (!clock_sleep(allowed < wanted ? allowed : wanted))
		return error_cancelled(call->error);
	return allowed >= wanted ||
	       error_of(call->error, ERROR_TIMEOUT, NO_LOC, "the task ran past its time limit");
}

static bool wait_for_answer(struct call *call)
{
	struct buf *answer = arena_buf(call->arena), *question = arena_buf(call->arena);

	if (!prompt_possible()) {
		result_warn(call, "not waiting for an answer, as standard input is not a terminal");
		return true;
	}
	secret_mask(question, arg(call, "prompt") ? arg_str(call, "prompt")
	                                          : STR("Press enter to continue, Ctrl-C to stop"));
	buf_add_c(question, arg_bool(call, "echo") ? ": " : " (output is hidden): ");
	if (!prompt_ask(buf_c(question), arg_bool(call, "echo"), answer, call->error))
		return false;
	if (!arg_bool(call, "echo"))
		secret_follow(buf_str(answer));
	result_str(call, "user_input", buf_str(answer));
	return true;
}

static bool run(struct call *call)
{
	int64_t start = clock_ms();
	bool in_seconds = arg(call, "seconds") != NULL;
	struct buf *message = arena_buf(call->arena);

	result_now(call, "start");
	result_text(call, "user_input", "");
	if (!(in_seconds || arg(call, "minutes") ? wait_for_time(call) : wait_for_answer(call)))
		return false;

	double seconds = (double)(clock_ms() - start) / 1000;

	buf_add_c(message, "Paused for ");
	float_add_repr(message, round(seconds / (in_seconds ? 1 : 60) * 100) / 100);
	buf_add_c(message, in_seconds ? " seconds" : " minutes");
	result_now(call, "stop");
	result_int(call, "delta", (int64_t)seconds);
	result_bool(call, "echo", arg_bool(call, "echo"));
	result_int(call, "rc", 0);
	result_str(call, "stdout", buf_str(message));
	result_text(call, "stderr", "");
	return true;
}

const struct module module_pause = {
	.name = "pause",
	.summary = "Wait for a time, or for an answer at the terminal.",
	.notes =
		"It runs for the first host only. Ctrl-C stops the run; it does not skip the wait.",
	.example = "- pause:\n    seconds: 5\n",
	.params =
		(const struct param[]){
			{ "seconds", P_FLOAT, .help = "How long to wait; at least one second." },
			{ "minutes", P_FLOAT, .help = "The same in minutes." },
			{ "prompt", P_STR,
	                  .help = "What to show. Without a time, the answer is awaited." },
			{ "echo", P_BOOL, .fallback = "true",
	                  .help = "Show the answer as it is typed." },
			{ 0 },
		},
	.exclusive = "minutes,seconds",
	.returns =
		(const struct returned[]){
			{ "user_input", "The answer." },
			{ "delta", "The seconds that passed." },
			{ 0 },
		},
	.flags = MODULE_LOCAL | MODULE_ONCE,
	.run = run,
};
