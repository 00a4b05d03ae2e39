# A line of our own, so that the teardown leaves one that was there for the same key.
- name: Make the folder for authorized keys
  ansible.builtin.file:
    path: "~{{ anthos_login_user }}/.ssh"
    state: directory
    owner: "{{ anthos_login_user }}"
    mode: "0700"

- name: Let the workstation log in
  ansible.builtin.lineinfile:
    path: "~{{ anthos_login_user }}/.ssh/authorized_keys"
    regexp: " {{ anthos_key_comment }}$"
    line: "{{ hostvars[anthos_workstation].anthos_public_key.stdout.split()[:2] | join(' ') }} {{ anthos_key_comment }}"
    create: true
    owner: "{{ anthos_login_user }}"
    mode: "0600"
