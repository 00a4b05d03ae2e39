/* An init system, as the service modules drive it. It reads what is wanted from the arguments. */
#ifndef PROV_MODULES_SERVICES_MANAGER_H
#define PROV_MODULES_SERVICES_MANAGER_H

#include "module_utils/tool.h"

#define SERVICE_STATE_CHOICES "reloaded,restarted,started,stopped"
enum service_state { SERVICE_RELOADED, SERVICE_RESTARTED, SERVICE_STARTED, SERVICE_STOPPED };

static inline enum service_state service_wanted_state(const struct call *call)
{
	return (enum service_state)arg_choice(call, "state", SERVICE_STATE_CHOICES);
}

enum { MANAGER_QUESTIONS = 7 };

/* One round trip to an init system. Its scripts are those of service.sh. */
struct service_request {
	struct script change; /* comes first, if it has a function; it must end with status 0 */
	struct reply change_reply;
	struct question questions[MANAGER_QUESTIONS];
};

struct manager {
	const char *name;
	/* Fills a zeroed request. */
	void (*ask)(struct call *call, struct service_request *request);
	/* Makes the service as the arguments say, given the replies. */
	bool (*settle)(struct call *call, const struct service_request *request);
};

extern const struct manager systemd_manager, sysv_manager, openrc_manager;
extern const struct param systemd_params[];

/* Refuses a `name` that would be read as a pattern. */
bool service_check_name(struct call *call);
/* Sends the `change` of a request, if it has one, and these questions. */
bool service_send(struct call *call, struct service_request *request, struct question *questions,
                  size_t count);
bool service_manage(struct call *call, const struct manager *manager);
/* The manager's `settle`, and what a plan adds to it. */
bool service_settle(struct call *call, const struct manager *manager,
                    const struct service_request *request);
/* For a service that the host lacks. In a plan it succeeds, if an earlier task brings that. */
bool service_fail_missing(struct call *call);

/* For init scripts. Lists the processes if there is a `pattern`. */
struct question service_processes_question(const struct call *call);
/* Appends the words of `arguments`. */
bool service_add_arguments(struct call *call, struct value *argv);
/* Waits for `sleep` seconds, between a stop and a start. */
bool service_pause(struct call *call);

#endif
