/* The objects that run kube-vip. Each result is a list in the arena. */
#ifndef PROV_MODULES_KUBERNETES_VIP_MANIFEST_H
#define PROV_MODULES_KUBERNETES_VIP_MANIFEST_H

#include "modules/kubernetes/vip_settings.h"

#define VIP_ADMIN_CONF "/etc/kubernetes/admin.conf"

/* `kubeconfig` is the file on the node that the pod sees as VIP_ADMIN_CONF. */
struct value *vip_static_pod(struct call *call, const struct vip_settings *vip,
                             const char *kubeconfig);
/* Its account and rights, then the DaemonSet. With a NULL `vip`, enough to delete them. */
struct value *vip_daemonset(struct call *call, const struct vip_settings *vip);

#endif
