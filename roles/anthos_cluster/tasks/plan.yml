- name: Check the config before anything changes
  ansible.builtin.import_tasks: bmctl.yml
  vars: {anthos_step: Check the cluster's config, anthos_state: started, anthos_is_plan: true}
  check_mode: true
  diff: false

- name: Check kube-vip's settings too
  ansible.builtin.import_role:
    name: anthos_kube_vip
  vars: {anthos_step: Check the settings of kube-vip, anthos_is_plan: true}
  check_mode: true
  diff: false

- name: Note whether the cluster exists
  ansible.builtin.set_fact:
    anthos_plan: "{{ anthos_cluster }}"

- name: Look for another cluster on the control planes
  ansible.builtin.stat:
    path: /etc/kubernetes/admin.conf
  delegate_to: "{{ item }}"
  loop: "{{ groups.control_plane }}"
  register: anthos_admin_confs
  when: anthos_plan.operation | default('') == 'create'

- name: Refuse to create a cluster over it
  ansible.builtin.assert:
    that: taken | length == 0
    fail_msg: >-
      Kubernetes already runs on {{ taken | join(', ') }}, but {{ inventory_hostname }} has no cluster
      {{ anthos_name }}. If the name or the order of control_plane changed, change it back; otherwise tear down first.
    quiet: true
  vars:
    taken: "{{ anthos_admin_confs.results | selectattr('stat.exists') | map(attribute='item') }}"
  when: anthos_plan.operation | default('') == 'create'
