anthos_is_bgp: "{{ anthos_kube_vip_mode == 'bgp' }}"
