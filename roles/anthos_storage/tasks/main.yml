# First, as an install that fails halfway may have taken the disks too.
- name: Note which storage the cluster has
  ansible.builtin.copy:
    content: "{{ anthos_storage }}\n"
    dest: "{{ anthos_storage_record }}"
    mode: "0644"
  when: anthos_storage != 'none' and inventory_hostname == anthos_workstation and not ansible_check_mode

- name: Install the storage
  ansible.builtin.include_tasks: "{{ anthos_storage }}.yml"
  when: anthos_storage != 'none' and not ansible_check_mode
