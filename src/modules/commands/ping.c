#include "module_utils/call.h"
#include "target/question.h"

static const struct param params[] = { { "data", P_STR, .fallback = "pong",
	                                 .help = "What to answer. 'crash' fails the task." },
	                               { 0 } };

static const struct returned returns[] = { { "ping", "The value of data." }, { 0 } };

static bool run(struct call *call)
{
	if (!target_ask(call->target, NULL, 0, call->error))
		return false;
	if (arg_is(call, "data", "crash"))
		return call_fail(call, "boom");
	result_str(call, "ping", arg_str(call, "data"));
	return true;
}

const struct module module_ping = {
	.name = "ping",
	.summary = "Check that prov can log in and get an answer from a shell.",
	.example = "- ping:\n",
	.params = params,
	.returns = returns,
	.flags = MODULE_ONLY_READS,
	.run = run,
};
