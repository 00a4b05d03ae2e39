- name: Reset the machines with bmctl
  anthos_cluster:
    name: "{{ anthos_name }}"
    directory: "{{ anthos_directory }}"
    bmctl: "{{ anthos_bin }}/bmctl"
    state: absent
    timeout: "{{ anthos_bmctl_timeout }}"
  register: anthos_reset

- name: Take no other cluster apart
  ansible.builtin.import_tasks: foreign.yml
  when: anthos_reset is not changed

- name: Remove the kubeconfig here
  ansible.builtin.file:
    path: "{{ anthos_kubeconfig_dest }}"
    state: absent
  delegate_to: localhost
  become: false
  vars: {ansible_become: false}
