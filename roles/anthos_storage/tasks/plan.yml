- name: Read which storage the cluster has
  ansible.builtin.command:
    argv: [cat, "{{ anthos_storage_record }}"]
  register: anthos_old_storage
  changed_when: false
  failed_when: false
  check_mode: false

- name: Refuse another
  ansible.builtin.assert:
    that: anthos_old_storage.stdout in ['', anthos_storage]
    fail_msg: >-
      cannot change anthos_storage from {{ anthos_old_storage.stdout }} to {{ anthos_storage }}, as nothing here
      removes storage. If you have removed it yourself, delete {{ anthos_storage_record }} on {{ inventory_hostname }}
    quiet: true
