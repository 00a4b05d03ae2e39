#include "modules/services/manager.h"

#include "base/words.h"
#include "modules/services/planned.h"
#include "modules/services/service.sh.h"
#include "target/change.h"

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

bool service_send(struct call *call, struct service_request *request, struct question *questions,
                  size_t count)
{
	struct reply *reply = &request->change_reply;

	if (!request->change.function)
		return tool_ask(call, questions, count);
	return change_by_script(call->target, request->change, questions, count, reply,
	                        call->error) &&
	       (reply->status == 0 || script_failure(reply, call->error)) &&
	       tool_check_answers(call, questions, count);
}

bool service_manage(struct call *call, const struct manager *manager)
{
	struct service_request request = { 0 };

	if (!service_check_name(call))
		return false;
	manager->ask(call, &request);
	return service_send(call, &request, request.questions, MANAGER_QUESTIONS) &&
	       service_settle(call, manager, &request);
}

bool service_settle(struct call *call, const struct manager *manager,
                    const struct service_request *request)
{
	if (!manager->settle(call, request))
		return false;
	if (call->target->simulation && arg_filled(call, "name"))
		planned_service_settle(call);
	return true;
}

bool service_fail_missing(struct call *call)
{
	bool is_planned = false;

	if (call->target->simulation && !planned_service_find(call, &is_planned))
		return false;
	if (is_planned)
		return true;
	return call_fail_arg(call, "name", "Could not find the requested service %s: host",
	                     arg_c(call, "name"));
}

struct question service_processes_question(const struct call *call)
{
	return arg_filled(call, "pattern") ? SCRIPT_QUESTION(call, service_processes)
	                                   : (struct question){ 0 };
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
