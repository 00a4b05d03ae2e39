# The cloud controller writes each node's peers and addresses into its annotations.
- name: Run kube-vip for Services
  kube_vip:
    kubeconfig: "{{ anthos_kubeconfig }}"
    kind: daemonset
    version: "{{ anthos_kube_vip_version }}"
    mode: "{{ anthos_kube_vip_mode }}"
    port: "{{ anthos_port }}"
    interface: "{{ 'lo' if anthos_is_bgp else anthos_interface }}"
    bgp_annotation: "{{ 'metal.equinix.com' if anthos_is_bgp and anthos_has_ccm else omit }}"
    bgp_as: "{{ anthos_bgp_as if names_peers else omit }}"
    bgp_peers: "{{ anthos_bgp_peers if names_peers else omit }}"
    bgp_router_interface: "{{ anthos_interface if names_peers else omit }}"
    wait: true
    wait_sleep: "{{ anthos_poll_interval }}"
    wait_timeout: "{{ anthos_wait_timeout }}"
  vars:
    names_peers: "{{ anthos_is_bgp and not anthos_has_ccm }}"
