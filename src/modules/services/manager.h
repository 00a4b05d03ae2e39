/* An init system, as the service modules drive it. They read its wishes from the arguments. */
#ifndef PROV_MODULES_SERVICES_MANAGER_H
#define PROV_MODULES_SERVICES_MANAGER_H

#include "modules/tool.h"

enum { MANAGER_QUERIES = 4 };

struct manager {
	const char *name;
	/* Fills up to MANAGER_QUERIES scripts. */
	void (*ask)(struct call *call, struct query *queries);
	/* Makes the service as the arguments say, given the replies. */
	bool (*settle)(struct call *call, const struct query *queries);
};

extern const struct manager systemd_manager, sysv_manager, openrc_manager;
extern const struct param systemd_params[];

/* Refuses a `name` that would be read as a pattern. */
bool service_check_name(struct call *call);
bool service_manage(struct call *call, const struct manager *manager);
bool service_fail_missing(struct call *call);

/* For init scripts. A script that lists the processes if there is a `pattern`, or NULL. */
const char *service_processes_script(const struct call *call);
/* Appends the words of `arguments`. */
bool service_add_arguments(struct call *call, struct value *argv);
/* Waits for `sleep` seconds, between a stop and a start. */
bool service_pause(struct call *call);

#endif
