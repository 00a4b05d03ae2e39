- name: Install the storage
  ansible.builtin.include_tasks: "{{ anthos_storage }}.yml"
  when: anthos_storage != 'none' and not ansible_check_mode
