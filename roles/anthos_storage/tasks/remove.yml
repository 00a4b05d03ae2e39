- name: Forget which storage the cluster had
  ansible.builtin.file:
    path: "{{ anthos_storage_record }}"
    state: absent
