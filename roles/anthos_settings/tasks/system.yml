- name: Check that the system is supported
  ansible.builtin.assert:
    that: ansible_facts.os_family in ['Debian', 'RedHat']
    fail_msg: "Anthos nodes run a system of the Debian or Red Hat family, not {{ ansible_facts.distribution }}"
    quiet: true
