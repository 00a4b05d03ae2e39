anthos_node_packages: [lvm2, jq]
# Recent releases of Anthos may accept both as they are.
anthos_disable_apparmor: true
anthos_selinux_permissive: true
