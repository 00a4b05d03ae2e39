# For when the workstation knows no cluster of this name.
- name: Look for another cluster on the control planes
  ansible.builtin.stat:
    path: /etc/kubernetes/admin.conf
  delegate_to: "{{ item }}"
  loop: "{{ groups.control_plane }}"
  register: anthos_admin_confs

- name: Leave it alone
  ansible.builtin.assert:
    that: taken | length == 0
    fail_msg: >-
      Kubernetes already runs on {{ taken | join(', ') }}, but {{ inventory_hostname }} has no cluster
      {{ anthos_name }}. If the name or the order of control_plane changed, change it back; otherwise remove that
      cluster with what made it.
    quiet: true
  vars:
    taken: "{{ anthos_admin_confs.results | selectattr('stat.exists') | map(attribute='item') }}"
