/* Kubeconfig files on the task's host. */
#ifndef PROV_MODULES_KUBERNETES_KUBECONFIG_H
#define PROV_MODULES_KUBERNETES_KUBECONFIG_H

#include "modules/call.h"

/* Start with kubeconfig_new(). As for kubectl, the first file to define a name wins. */
struct kubeconfig {
	struct value *clusters, *users, *contexts; /* by name; their paths are resolved */
	const char *current_context;
	bool found; /* something was added */
};

struct kubeconfig kubeconfig_new(struct arena *arena);
/* Adds those of the colon-separated paths that exist. */
bool kubeconfig_add_files(struct call *call, struct kubeconfig *config, const char *paths);
/* Relative paths in `data` start at `folder`. */
bool kubeconfig_add(struct call *call, struct kubeconfig *config, const struct value *data,
                    const char *folder);
/* Copies the entries of a context, or of the current one for NULL, into the two maps. */
bool kubeconfig_select(struct call *call, const struct kubeconfig *config, const char *context,
                       struct value *cluster, struct value *user);
/* Puts what the user's `exec` plugin yields among its plain credentials. */
bool kubeconfig_run_plugin(struct call *call, const struct value *cluster, struct value *user);

#endif
