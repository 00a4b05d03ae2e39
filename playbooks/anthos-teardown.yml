# Undoes anthos.yml. The machines keep their packages, and the workstation keeps bmctl's logs.
- name: Reset the cluster
  hosts: control_plane[0]
  become: &become "{{ ansible_user | default('') != 'root' }}"
  any_errors_fatal: true
  gather_facts: false
  tasks:
    - ansible.builtin.import_role: {name: anthos_settings, tasks_from: confirm}
    - ansible.builtin.import_role: {name: anthos_cluster, tasks_from: remove}
    - ansible.builtin.import_role: {name: anthos_workstation, tasks_from: remove}

- name: Clean the nodes
  hosts: control_plane:workers
  become: *become
  gather_facts: false
  tasks:
    - ansible.builtin.import_role: {name: anthos_kube_vip, tasks_from: remove}
      when: inventory_hostname in groups.control_plane
    - ansible.builtin.import_role: {name: anthos_node, tasks_from: remove}
